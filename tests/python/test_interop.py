"""Sharing memory with PyTorch, CuPy and JAX. Each order test fails if a wait is left out."""

import contextlib
import gc

import numpy as np
import pytest

import hotkiln as hk
import lagging

pytestmark = pytest.mark.gpu

ZEROS = np.zeros(lagging.SIZE, np.float32)


class Torch:
    def __init__(self):
        self.module = torch = pytest.importorskip("torch")
        self.stream = torch.cuda.Stream()
        self.from_dlpack = torch.from_dlpack
        self.from_interface = lambda array: torch.as_tensor(array, device="cuda")
        self.on_side_stream = lambda: torch.cuda.stream(self.stream)
        self.upload = lambda host: torch.from_numpy(host).cuda()
        self.download = lambda tensor: tensor.cpu().numpy()
        self.address = lambda tensor: tensor.data_ptr()


class CuPy:
    def __init__(self):
        self.module = cupy = pytest.importorskip("cupy")
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.from_dlpack = cupy.from_dlpack
        self.from_interface = self.upload = cupy.asarray
        self.on_side_stream = lambda: self.stream
        self.download = cupy.asnumpy
        self.address = lambda array: array.data.ptr


class Jax:
    def __init__(self):
        self.module = jax = pytest.importorskip("jax")
        if jax.default_backend() != "gpu":
            pytest.skip("JAX is installed without its CUDA plugin")
        self.from_dlpack = jax.numpy.from_dlpack
        self.on_side_stream = contextlib.nullcontext  # its own streams are all side streams
        self.upload = jax.numpy.asarray
        self.download = np.asarray
        self.address = lambda array: array.unsafe_buffer_pointer()


@pytest.fixture(params=[Torch, CuPy, Jax])
def library(request):
    return request.param()


@pytest.fixture(params=[Torch, CuPy])
def writable(request):
    """A library whose arrays and streams the user controls."""
    yield request.param()
    hk.synchronize()


def settled(library, host):
    array = library.upload(host)
    hk.synchronize()
    return array


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float16", "float32", "complex64"])
def test_both_directions_share_memory_and_keep_it_alive(library, dtype):
    host = np.arange(24).reshape(2, 3, 4).astype(dtype)
    theirs, ours = library.upload(host), hk.asarray(host)
    imported, exported = hk.asarray(theirs), library.from_dlpack(ours)
    assert imported.address == library.address(theirs)
    assert library.address(exported) == ours.address
    del theirs, ours
    gc.collect()
    reuse = [(library.upload(np.zeros_like(host)), hk.zeros_like(host)) for _ in range(4)]
    np.testing.assert_array_equal(imported.numpy(), host, strict=True)
    np.testing.assert_array_equal(library.download(exported), host, strict=True)
    del reuse


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_scalars_and_empty_arrays(library, shape):
    host = np.ones(shape, np.float32)
    np.testing.assert_array_equal(hk.asarray(library.upload(host)).numpy(), host, strict=True)
    assert tuple(library.from_dlpack(hk.asarray(host)).shape) == shape


def test_a_view_is_honoured_or_refused(writable):
    host = np.arange(128, dtype=np.float32).reshape(8, 16)
    view = writable.upload(host)[:, 3:11].T
    np.testing.assert_array_equal(hk.asarray(view), host[:, 3:11].T)
    with pytest.raises(ValueError, match="contiguous"):
        lagging.fill(view, 0.0)


def test_their_arrays_are_checked_like_ours(library):
    with pytest.raises(TypeError, match="int32"):
        lagging.copy(library.upload(ZEROS.astype(np.int32)), ZEROS.copy())


def test_a_consumer_waits_for_our_stream(library):
    ours = hk.Stream()

    def scenario(value):
        array = hk.asarray(ZEROS)
        lagging.fill(array, value, stream=ours)
        with library.on_side_stream():
            assert (library.download(library.from_dlpack(array) + 1) == value + 1).all()

    lagging.twice(scenario)


def test_a_consumer_of_the_interface_waits_for_our_stream(writable):
    array, ours = hk.asarray(ZEROS), hk.Stream()

    def scenario(value):
        lagging.fill(array, value, stream=ours)
        theirs = writable.from_interface(array)
        assert writable.address(theirs) == array.address
        assert (writable.download(theirs + 1) == value + 1).all()

    lagging.twice(scenario)


def test_exported_memory_is_not_reused_under_the_consumers_work(writable):
    out = settled(writable, ZEROS)

    def scenario(value):
        with writable.on_side_stream():
            theirs = writable.from_dlpack(hk.full(lagging.SIZE, value, "float32"))
            lagging.copy(writable.address(theirs), writable.address(out), stream=writable.stream)
            del theirs
            reuse = [hk.asarray(ZEROS) for _ in range(4)]
            assert (writable.download(out) == value).all()
            del reuse

    lagging.twice(scenario)


@pytest.mark.parametrize("take", [hk.asarray, lambda array: array], ids=["asarray", "argument"])
@pytest.mark.parametrize("own_stream", [False, True], ids=["default stream", "own stream"])
def test_we_wait_for_the_producers_stream(writable, take, own_stream):
    theirs = settled(writable, ZEROS)
    ours = hk.Stream() if own_stream else hk.Device().default_stream

    def scenario(value):
        out = ZEROS.copy()
        with writable.on_side_stream(), ours:
            lagging.fill(writable.address(theirs), value, stream=writable.stream)
            lagging.copy(take(theirs), out, late=False)
        assert (out == value).all()

    lagging.twice(scenario)


@pytest.mark.parametrize("their_side", [False, True], ids=["their default", "their side stream"])
def test_the_owners_next_operation_waits_for_a_launch(writable, their_side):
    theirs, ours = settled(writable, ZEROS), hk.Stream()
    out = hk.asarray(ZEROS)

    def scenario(value):
        with writable.on_side_stream() if their_side else contextlib.nullcontext():
            lagging.fill(theirs, value, stream=ours)
            assert (writable.download(theirs + 1) == value + 1).all()
            lagging.copy(theirs, out, stream=ours)
            theirs[:] = -1
        assert (out.numpy() == value).all()

    lagging.twice(scenario)


@pytest.mark.unchecked
def test_a_launch_on_their_arrays_does_not_block(writable):
    theirs, ours = settled(writable, ZEROS), hk.Stream()
    still_running = []
    for _ in range(3):
        lagging.fill(theirs, 1.0, stream=ours)
        still_running.append(not ours.query())
        ours.synchronize()
    assert any(still_running)


def test_knn_takes_their_arrays_in_order(writable):
    host = np.zeros((40, lagging.SIZE), np.float32)
    host[:] = np.arange(40)[:, None]
    data, query = settled(writable, host), settled(writable, ZEROS[None])

    def scenario(value):
        with writable.on_side_stream(), hk.Stream():
            lagging.fill(writable.address(query), value, stream=writable.stream)
            _, indices = hk.knn(data, query, 1)
            assert writable.download(writable.from_dlpack(indices)).tolist() == [[value]]

    lagging.twice(scenario)


def test_jax_arrays_are_read_only_and_waited_for():
    jax = Jax().module
    slow_sum = jax.jit(
        lambda x, step: jax.lax.fori_loop(0, 20, lambda _, m: m @ jax.numpy.eye(4096) + step, x)[0]
    )

    def scenario(value):
        out = ZEROS.copy()
        lagging.copy(slow_sum(jax.numpy.zeros((4096, 4096)), value), out, late=False)
        assert (out == 20 * value).all()

    lagging.twice(scenario)
    frozen = jax.numpy.asarray(ZEROS)
    assert hk.asarray(frozen).read_only
    with pytest.raises(ValueError, match="read-only"):
        lagging.fill(frozen, 1.0)
    assert hk.knn(jax.numpy.eye(3), k=1)[1].numpy().tolist() == [[1], [0], [0]]


def test_a_temporary_jax_array_lives_until_the_kernel_has_read_it():
    jnp, out, ours = Jax().module.numpy, hk.asarray(ZEROS), hk.Stream()

    def scenario(value):
        lagging.copy(jnp.asarray(ZEROS) + value, out, stream=ours)
        reuse = [(jnp.asarray(ZEROS) + 100.0).block_until_ready() for _ in range(8)]
        assert (out.numpy() == value).all()
        del reuse

    lagging.twice(scenario)


@pytest.mark.parametrize("place", ["cuda", "cpu"])
def test_a_tensor_that_requires_grad_can_be_read_but_not_written(place):
    torch = Torch().module
    tensor, out = torch.ones(lagging.SIZE, device=place, requires_grad=True), ZEROS.copy()
    lagging.copy(tensor, out, late=False)
    assert out.all()
    with pytest.raises(ValueError, match=r"requires grad.*detach\(\)"):
        lagging.fill(tensor, 2.0)
    lagging.fill(tensor.detach(), 2.0, late=False)
    assert tensor.sum().item() == 2 * lagging.SIZE


@pytest.mark.parametrize("place", ["cuda", "cpu"])
def test_bfloat16_and_lazy_views_of_torch(place):
    torch = Torch().module
    array = hk.asarray(torch.tensor([1.5, -3], dtype=torch.bfloat16, device=place))
    assert array.dtype == hk.bfloat16 and array.astype("float32").numpy().tolist() == [1.5, -3]
    assert torch.from_dlpack(array).tolist() == [1.5, -3]
    with pytest.raises(ValueError, match="resolve_conj"):
        hk.asarray(torch.tensor([1j], device=place).conj())


def test_their_host_arrays_are_host_data():
    torch, jax = Torch().module, Jax().module
    frozen = jax.device_put(ZEROS + 5, jax.devices("cpu")[0])
    for tensor in (torch.zeros(lagging.SIZE), torch.zeros(lagging.SIZE).pin_memory()):
        lagging.copy(frozen, tensor, late=False)
        assert (tensor == 5).all()
    with pytest.raises(ValueError, match="read-only"):
        lagging.fill(frozen, 1.0)
    assert isinstance(hk.knn(torch.eye(3), k=1)[1], np.ndarray)


def test_cupy_arrays_that_need_the_other_protocol():
    cupy = CuPy().module
    assert hk.asarray(cupy.arange(3)[::-1]).numpy().tolist() == [2, 1, 0]
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    array = hk.asarray(cupy.asarray(np.array([1.5, -3], bfloat16)))
    assert array.dtype == hk.bfloat16 and np.asarray(array, float).tolist() == [1.5, -3]


def test_managed_memory_is_shared_with_cupy():
    cupy = CuPy().module
    ours = hk.ones(4, memory="managed")
    theirs = cupy.from_dlpack(ours)
    back = hk.asarray(theirs)
    assert (back.address, back.memory) == (ours.address, "managed")
    assert theirs.sum().item() == 4


def test_exit_with_shared_arrays_alive_is_silent(library, run_python):
    name = library.module.__name__
    code = f"""
    import hotkiln as hk, {name}
    xp = {"jax.numpy" if name == "jax" else name}
    ours = hk.ones(4, "float32")
    theirs = xp.from_dlpack(ours)
    back = hk.asarray(theirs + 1)
    again = xp.from_dlpack(back.copy())
    print(back.numpy().sum())
    """
    result = run_python(code, {"TF_CPP_MIN_LOG_LEVEL": 3})
    assert (result.stdout, result.stderr) == ("8.0\n", "")
