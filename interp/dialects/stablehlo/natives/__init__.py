"""The natives of the `stablehlo` and `layers` libraries."""

SELDOM_USED = ("attention", "computed_numbers", "layers")
