"""What the device can do. All that hotkiln supports can do these."""

__all__ = ["has_double_support", "has_stack", "platform_bits", "sizeof"]


def platform_bits() -> int:
    return 64


def has_stack() -> bool:
    return True


def has_double_support() -> bool:
    return True


def sizeof(type_name: str, preamble: str = "") -> int:
    """The bytes of a C++ type on the device."""
    from .compiler import SourceModule

    source = f"{preamble}\n__device__ char measured[sizeof({type_name})];"
    return SourceModule(source, no_extern_c=True).get_global("measured")[1]
