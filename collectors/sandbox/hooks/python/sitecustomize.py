"""Found first on PYTHONPATH. Starts the hooks, then gives way to the sitecustomize that it hides.

Every Python that a job starts reads this file, so it keeps to what Python 2 understands too.
"""
import os
import sys


def _start():
    # type: () -> None
    folder = os.path.dirname(__file__)
    if hasattr(sys, "addaudithook"):
        try:
            import _sandbox_audit_hooks  # noqa: F401
        except Exception:
            pass  # Whatever goes wrong here, the program must still run.
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != os.path.abspath(folder)]

    modules = sys.modules
    own = modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        # The import that is running this file expects to find a module of its name.
        modules.setdefault("sitecustomize", own)


_start()
