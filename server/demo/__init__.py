"""The group `demo`, which `everwas serve --demo` loads."""

from server.demo.loading import load_demo

__all__ = ["load_demo"]
