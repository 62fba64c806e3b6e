"""The natives of the `stablehlo` library."""
