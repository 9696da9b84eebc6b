"""Read pictures, folders of them and TIFF stacks."""
