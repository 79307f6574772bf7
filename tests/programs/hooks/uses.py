"""Prints what came of each use. The tests find a use's line by its name."""
import ast, collections, ctypes, dataclasses, multiprocessing, subprocess, sys, timeit, typing


def attempt(name, use):
    try:
        print(name, use(), flush=True)
    except (PermissionError, ImportError) as error:
        print(name, "denied" if "policy" in str(error) else type(error).__name__, flush=True)


def in_pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(double)


def double():
    return eval("2 * 21")


def pythons_own():
    point = dataclasses.make_dataclass("Point", [("x", "int")])
    return typing.get_type_hints(point)["x"](ast.literal_eval("1")) + collections.namedtuple("P", "x")(2).x


if __name__ == "__main__":
    child = [sys.executable, "-c", "try: print(eval('8'))\nexcept PermissionError: print('denied')"]
    attempt("exec", lambda: exec("1"))
    attempt("eval", lambda: eval("1 + 1"))
    attempt("compile", lambda: compile("1", "made.py", "eval").co_filename)
    attempt("timeit", lambda: timeit.timeit("1", number=1) >= 0)
    attempt("ctypes", lambda: ctypes.CDLL("libm.so.6").ilogb(ctypes.c_double(8)))
    attempt("pythonapi", lambda: ctypes.pythonapi.abs(-4))
    attempt("extension", lambda: __import__("decoy"))
    attempt("own", pythons_own)
    attempt("pool", in_pool)
    attempt("child", lambda: subprocess.check_output(child, env={"PYTHONPATH": "."}, text=True).strip())
    attempt("chained", lambda: sys.modules["sitecustomize"].USERS_OWN)
    attempt("repeats", lambda: len([eval("0") for _ in range(3000)]))
