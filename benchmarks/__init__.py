"""The measurements behind the documented figures. The Makefile runs them."""
