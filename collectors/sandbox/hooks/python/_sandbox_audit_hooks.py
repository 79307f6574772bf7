"""Reports, and refuses, what a program asks of Python. The format is in ../protocol.ts.

It imports nothing that start-up has not loaded already, so a program's own json.py or re.py is still found.
"""
import atexit
import os
import sys
from os import close, fstat, open as open_file, write  # Before a program or its tests can replace them.
from time import monotonic

FrameType = type(sys._getframe())

MAX_CHANNEL_BYTES = 16 * 2**20
MAX_TEXT_LENGTH = 1024
MAX_COUNT = 100_000
# Later uses of one thing from one place are counted, and sent at intervals and at exit.
SENT_AT_ONCE = 16
HOLD_SECONDS = 5
MAX_TALLIES = 2000
APPEND = os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK | os.O_NOFOLLOW

_refused, _, CHANNEL = os.environ["SANDBOX_AUDIT_HOOKS"].partition(":")
REFUSED = _refused.split(",")
LIBRARY = os.path.dirname(os.__file__) + "/"
# Debian and some source builds keep the standard extension modules apart.
EXTENSIONS = [path + "/" for path in sys.path if path.endswith("/lib-dynload")]
STANDARD = (LIBRARY, *EXTENSIONS, os.path.dirname(__file__) + "/")
INSTALLED = (LIBRARY + "site-packages/", LIBRARY + "dist-packages/")

# Packages whose frames say nothing of who asked.
RUNS_CALLERS_CODE = {"timeit", "code", "codeop", "bdb", "pdb", "cmd", "profile", "cProfile", "doctest", "trace"}
HTTP_CLIENTS = {"urllib3", "requests"}
ESCAPES = {code: "\\u%04x" % code for code in (*range(32), 34, 92)}

tallies = {}  # (capability, op, target, file, line) -> [held, sent, sent_at]


class CapabilityDenied(PermissionError):
    pass


class NativeImportDenied(ImportError):
    """An ImportError, so that a package with an optional extension falls back to Python."""


def quoted(text: str) -> str:
    return '"%s"' % text[:MAX_TEXT_LENGTH].translate(ESCAPES)


def send(key: tuple, tally: list) -> None:
    capability, op, target, file, line = key
    count, tally[:] = tally[0], (0, tally[1] + 1, monotonic())
    place = (',"file":%s' % quoted(file) if file else "") + (',"line":%d' % line if line else "")
    report = '{"runtime":"python","capability":"%s","op":"%s","target":%s%s,"count":%d}\n'
    report %= (capability, op, quoted(target), place, min(max(count, 1), MAX_COUNT))
    try:
        # Opened each time: a descriptor that was kept could be closed by the program, and its number reused.
        descriptor = open_file(CHANNEL, APPEND)
        try:
            if fstat(descriptor).st_size < MAX_CHANNEL_BYTES:
                write(descriptor, report.encode("utf-8", "replace"))
        finally:
            close(descriptor)
    except OSError:
        pass  # The channel is gone or full. The collector says so, and the program carries on.


def flush() -> None:
    for key, tally in list(tallies.items()):
        if tally[0]:
            send(key, tally)


def use(capability: str, op: str, target: str, frame: FrameType, refusal: type = CapabilityDenied) -> None:
    """Reports a use, and raises if the policy denies it."""
    key = (capability, op, target, frame and frame.f_code.co_filename, frame and frame.f_lineno)
    if len(tallies) >= MAX_TALLIES and key not in tallies:
        key = (capability, op, "", None, None)
    tally = tallies.setdefault(key, [0, 0, 0])
    tally[0] += 1
    if tally[1] < SENT_AT_ONCE or tally[0] >= MAX_COUNT or monotonic() - tally[2] >= HOLD_SECONDS:
        send(key, tally)
    if capability in REFUSED:
        raise refusal("%s is denied by the sandbox's policy (capabilities.%s)" % (op, capability))


def is_standard(path: str) -> bool:
    return path.startswith("<frozen ") or (path.startswith(STANDARD) and not path.startswith(INSTALLED))


def is_runtime(frame: FrameType) -> bool:
    return is_standard(frame.f_code.co_filename)


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def outside(frame: FrameType, is_skipped: object) -> FrameType:
    while frame and is_skipped(frame):
        frame = frame.f_back
    return frame


def asker(frame: FrameType, through: set) -> FrameType:
    """The program's frame that asked, directly or through these packages. None if Python did for its own ends."""
    frame = outside(frame, lambda each: is_runtime(each) and package_of(each) in through)
    return None if frame is None or is_runtime(frame) else frame


def on_compile(frame: FrameType, source: object, filename: object) -> None:
    """exec and eval of a string come here too. A syntax tree is no string, and an f-string is part of its file."""
    caller = isinstance(source, (str, bytes)) and filename != "<fstring>" and asker(frame, RUNS_CALLERS_CODE)
    if not caller:
        return
    # The event does not say which built-in raised it, so go by those that the calling code mentions.
    mentioned = [name for name in ("exec", "eval") if name in frame.f_code.co_names]
    is_compile = filename != "<string>" or (not mentioned and "compile" in frame.f_code.co_names)
    op = "compile" if is_compile else "/".join(mentioned) or "exec/eval"
    use("dynamic_code", op, op, caller)


def on_dlopen(frame: FrameType, name: object) -> None:
    caller = asker(frame, {"ctypes"})
    if caller:
        use("native_code", "ctypes.dlopen", os.fsdecode(name) if name else "(this process)", caller)


def on_dlsym(frame: FrameType, library: object, name: object) -> None:
    """`ctypes.pythonapi` is open from the start, and reaches all of libc."""
    caller = library is getattr(sys.modules.get("ctypes"), "pythonapi", None) and asker(frame, {"ctypes"})
    if caller:
        use("native_code", "ctypes.pythonapi", "(this process)", caller)


def on_import(frame: FrameType, _module: str, filename: object, *_: object) -> None:
    """Only the loading of an extension module has a file name."""
    if filename and not is_standard(filename):
        use("native_code", "import", filename, outside(frame, is_runtime), NativeImportDenied)


def request(frame: FrameType, op: str, url: str) -> None:
    scheme, _, rest = url.partition("?")[0].partition("#")[0].partition("://")
    authority, slash, path = rest.partition("/")
    bare = authority.rpartition("@")[2] + slash + path
    caller = outside(frame, lambda each: is_runtime(each) or package_of(each) in HTTP_CLIENTS)
    use("http", op, "%s://%s" % (scheme, bare), caller)


def on_urllib(frame: FrameType, url: str, *_: object) -> None:
    if url.lower().startswith(("http://", "https://")):
        request(frame, "urllib.request", url)


def url_on(connection: object, path: str) -> str:
    if path.startswith(("http://", "https://")):
        return path  # A request to a proxy names its real target.
    tunnel = connection._tunnel_host
    host, port = (tunnel, connection._tunnel_port) if tunnel else (connection.host, connection.port)
    scheme, usual = ("https", 443) if connection.default_port == 443 else ("http", 80)
    host = "[%s]" % host if ":" in host and not host.startswith("[") else host
    return "%s://%s%s%s" % (scheme, host, "" if port in (usual, None) else ":%s" % port, path)


def on_http_client(frame: FrameType, connection: object, *details: object) -> None:
    """Raised for a connection and for all that is sent. A request counts once, at the first of the two."""
    is_connecting = len(details) == 2
    head = None
    step = frame
    while step and (is_runtime(step) or package_of(step) in HTTP_CLIENTS):
        if step.f_code.co_name == "do_open":
            return  # urllib has reported it.
        if step.f_code.co_name == "_send_output":
            head = step.f_locals.get("msg")
        step = step.f_back
    if head is None:
        # A connection that is opened ahead of its first request.
        if is_connecting and "http" in REFUSED:
            request(frame, "http.client", url_on(connection, "/"))
    elif is_connecting or (details[0] is head and vars(connection).pop("_audited_head", None) != id(head)):
        request(frame, "http.client", url_on(connection, head.split(b" ", 2)[1].decode("latin-1")))
        if is_connecting:
            connection._audited_head = id(head)


HANDLERS = {
    "compile": on_compile,
    "import": on_import,
    "ctypes.dlopen": on_dlopen,
    "ctypes.dlsym": on_dlsym,
    "urllib.Request": on_urllib,
    "http.client.connect": on_http_client,
    "http.client.send": on_http_client,
}


# The defaults outlive this module's globals, which are cleared while the interpreter shuts down.
def audit(
    event: str, arguments: tuple, handlers: dict = HANDLERS, refusals: tuple = (CapabilityDenied, NativeImportDenied)
) -> None:
    if event in handlers:
        try:
            handlers[event](sys._getframe().f_back, *arguments)
        except refusals:
            raise
        except Exception:
            pass  # A fault of the hooks must not become the program's.


atexit.register(flush)
os.register_at_fork(after_in_child=tallies.clear)
sys.addaudithook(audit)
if sys.version_info < (3, 10):
    import _sandbox_audit_old_http  # noqa: F401
