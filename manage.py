#!/usr/bin/env python
"""The same as the installed `hslda-coder` command."""

from coding_app.__main__ import main

if __name__ == "__main__":
    main()
