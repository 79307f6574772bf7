"""Before Python 3.10, http.client raises no audit events. This gives it one, if the program ever imports it."""
import sys
from _frozen_importlib_external import PathFinder  # importlib.machinery's, without loading that.


def add_event(connection_class: type) -> None:
    original = connection_class.send

    def send(self: object, data: object) -> None:
        sys.audit("http.client.send", self, data)
        original(self, data)

    connection_class.send = send


class Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> object:
        spec = PathFinder.find_spec(name, path, target) if name == "http.client" else None
        if spec and spec.loader:
            load = spec.loader.exec_module

            def exec_module(module: object) -> None:
                load(module)
                add_event(module.HTTPConnection)

            spec.loader.exec_module = exec_module
        return spec


if "http.client" in sys.modules:
    add_event(sys.modules["http.client"].HTTPConnection)
else:
    sys.meta_path.insert(0, Finder)
