"""The public interface as lines of text, and the rules for changing it."""
