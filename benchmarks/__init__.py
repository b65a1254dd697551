"""Every figure in the docs comes from here. `./run bench --help` lists them."""
