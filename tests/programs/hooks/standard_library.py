"""Imports every public module of the standard library, and prints how many, and which were refused."""
import importlib, pkgutil, sys, warnings

warnings.simplefilter("ignore")
# These start a program, open a window or print when they are imported.
PROGRAMS = {"antigravity", "this", "idlelib", "turtledemo", "test", "tests", "__main__", "__phello__"}
imported, refused = [], []


def load(name):
    if PROGRAMS & set(name.split(".")):
        return
    try:
        module = importlib.import_module(name)
    except Exception as error:
        if "policy" in str(error):
            refused.append(name)
        return
    imported.append(name)
    for child in pkgutil.iter_modules(getattr(module, "__path__", []), name + "."):
        load(child.name)


for name in sorted(sys.stdlib_module_names):
    load(name)
print(len(imported), refused)
