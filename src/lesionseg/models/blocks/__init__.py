"""Building blocks. One that can be fused has `fuse()`, which returns its plain replacement."""
