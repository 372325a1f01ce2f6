"""Loads or executes the program. It runs inside the sandbox, as a script, on the standard library alone.

Standard input is a socket to the host. The server writes `started`, loads the program and writes `ready`,
each on a line. For each case the host then sends a marshalled request, led by its length, with three
descriptors: for the result, standard output and standard error. A fourth becomes a command's standard input.
The server forks, and answers with a line that holds the child's exit code, or minus its signal, and then
a + if the child may have overflowed a thread's stack. It answers M instead if the child had more memory than
it may, which the host's watch can miss in a brief one.

The child writes its result: T, F or E when `verify` gave true, gave false or raised, or X and an error number
when the command could not be started. T and F are followed by the name of the verdict's type.
The server never sees a label.

A persistent command is started by one such request, and the host then talks to it directly. A persistent
function gets requests without descriptors, and answers each with its result on a line.

The `socket` and `signal` modules would slow every start and every fork, so their C modules are used directly.
"""

from __future__ import annotations

import _socket
import gc
import marshal
import os
import resource
import sys
from types import BuiltinFunctionType, CoroutineType, FunctionType, GeneratorType, MethodType, ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable
    from typing import Any

    Request = dict[str, Any]
else:
    import _signal as signal

_LENGTH_BYTES = 4
_ROOM_FOR_DESCRIPTORS = _socket.CMSG_SPACE(4 * 4)
_NOT_PLAIN = 0x04 | 0x08 | 0x20 | 0x80 | 0x100 | 0x200
"""The flags of code that takes *args or **keywords, or that is a generator or a coroutine."""
_PR_SET_DUMPABLE = 4
_SEGMENTATION_FAULT = (-signal.SIGSEGV, 128 + signal.SIGSEGV)
"""As a process reports it, and as a shell does."""
_USUAL_STACK = 8 * 1024 * 1024


def main() -> None:
    config = marshal.loads(bytes.fromhex(sys.argv.pop()))
    control = _socket.socket(fileno=os.dup(0))
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    if config["isolated"]:
        hide_from_children()
    for name, value in config["limits"].items():
        set_limit(getattr(resource, name), value, needed=config["isolated"])
    # The host's watch on memory bounds the stack. With a finite limit, glibc would give each thread as much.
    set_limit(resource.RLIMIT_STACK, resource.getrlimit(resource.RLIMIT_STACK)[1], needed=False)
    control.sendall(b"started\n")

    # Only now, since Python would run a sitecustomize.py of the program's before any limit was set.
    if config["packages"]:
        os.environ["PYTHONPATH"] = config["packages"]
    if config["function"] and config["persistent"]:
        serve_in_one_process(control, *config["function"])
    else:
        run = load(*config["function"]) if config["function"] else execute
        os.dup2(nothing, 1)
        os.dup2(nothing, 2)
        serve_in_forks(control, run, config["most_resident_kb"])


def receive(control: _socket.socket) -> tuple[Request, list[int]]:
    """The next request and its descriptors. Ends this process if the host has gone."""
    length, attached, _, _ = control.recvmsg(_LENGTH_BYTES, _ROOM_FOR_DESCRIPTORS, _socket.MSG_WAITALL)
    if not length:
        os._exit(0)
    descriptors = memoryview(attached[0][2]).cast("i").tolist() if attached else []
    return marshal.loads(control.recv(int.from_bytes(length), _socket.MSG_WAITALL)), descriptors


def serve_in_forks(control: _socket.socket, run: Callable[[Request], bytes], most_kb: int) -> None:
    gc.freeze()  # Otherwise a collection in a child would copy most of the parent's pages.
    threaded = len(sys._current_frames()) > 1
    control.sendall(b"ready\n")
    while True:
        request, descriptors = receive(control)
        result, stdout, stderr, *stdin = descriptors
        if threaded:
            # A fork has none of the import's threads, and would wait for them for ever. So the server takes
            # the case itself. It keeps the output pipes open, so the host starts a new sandbox for the next.
            take_case(run, request, result, stdout, stderr)
            control.sendall(b"0\n")
            control.recv(1)
            os._exit(0)
        if (child := os.fork()) == 0:
            try:
                control.close()
                for descriptor in stdin:
                    os.dup2(descriptor, 0)
                take_case(run, request, result, stdout, stderr)
            finally:
                os._exit(0)
        status = os.waitpid(child, 0)[1]  # `wait4` imports `resource`, which may be the program's by now.
        for descriptor in descriptors:
            os.close(descriptor)
        # The peak of all its children so far, since the host ends a sandbox that answers M.
        if most_kb and resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss > most_kb:
            control.sendall(b"M\n")
            continue
        code = os.waitstatus_to_exitcode(status)
        control.sendall(b"%d%s\n" % (code, b"+" * (code in _SEGMENTATION_FAULT and had_threads(child))))


def had_threads(child: int) -> bool:
    """Whether any thread or process was started after `child`."""
    try:
        with open("/proc/loadavg", "rb") as file:  # noqa: PTH123 (pathlib would slow every start)
            return int(file.read().split()[-1]) != child
    except OSError:
        return False


def serve_in_one_process(control: _socket.socket, file: str, name: str) -> None:
    """A child imports the function and takes every case, so that the server can report how it ended."""
    if child := os.fork():
        control.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        while True:
            signal.pause()  # Until the host ends the sandbox.
    run = load(file, name)
    control.sendall(b"ready\n")
    while True:
        control.sendall(run(receive(control)[0]) + b"\n")


def take_case(
    run: Callable[[Request], bytes], request: Request, result: int, stdout: int, stderr: int
) -> None:
    os.dup2(stdout, 1)
    os.dup2(stderr, 2)
    os.close(stdout)
    os.close(stderr)
    os.set_inheritable(result, False)
    os.write(result, run(request))


def hide_from_children() -> None:
    """Keeps a case's processes from reaching the server's memory and descriptors through /proc."""
    import ctypes

    if ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0) != 0:
        raise OSError("prctl failed")


def set_limit(which: int, value: int, *, needed: bool) -> None:
    hard = resource.getrlimit(which)[1]
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    try:
        resource.setrlimit(which, (value, value))
    except (ValueError, OSError):
        if needed:
            raise


def execute(request: Request) -> bytes:
    try:
        if request["usual_stack"]:
            set_limit(resource.RLIMIT_STACK, _USUAL_STACK, needed=False)
        if request["stdin"]:
            os.dup2(os.open(request["stdin"], os.O_RDONLY), 0)
        # Python ignores these two, and a command would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        os.execvp(request["argv"][0], request["argv"])
    except OSError as error:
        return b"X%d" % (error.errno or 0)


def load(file: str, name: str) -> Callable[[Request], bytes]:
    def show(error: BaseException) -> None:
        """The traceback, from the first frame that is the program's."""
        trace, ours = error.__traceback__, ("<server>", "<frozen importlib")
        while trace and trace.tb_frame.f_code.co_filename.startswith(ours):
            trace = trace.tb_next
        sys.stderr = sys.__stderr__
        sys.__excepthook__(type(error), error.with_traceback(trace), trace)

    sys.argv = [file]
    try:
        module, inspect = import_program(file)
    except BaseException as error:  # noqa: BLE001 (whatever the program raises is shown to its owner)
        show(error)
        os._exit(1)
    verify = adapt(getattr(module, name, None), name, inspect)

    def call(request: Request) -> bytes:
        caller, exit_code = os.getpid(), 1
        try:
            verdict, message = read_result(verify(request["path"], request["case"]))
            letter = (b"T" if verdict else b"F") + type(verdict).__name__.encode("ascii", "replace")[:30]
            if message:
                os.write(2, message.encode("utf-8", "backslashreplace") + b"\n")
        except BaseException as error:  # noqa: BLE001 (the atlas's rules say what that counts as)
            show(error)
            letter = b"E"
            if isinstance(error, SystemExit) and isinstance(error.code or 0, int):
                exit_code = int(error.code or 0) % 256
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except (AttributeError, OSError, ValueError):
            pass
        if os.getpid() != caller:
            os._exit(0)  # `verify` forked, and this is its second return.
        if exit_code != 1:
            os._exit(exit_code)  # An exception may count as exit code 1, and sys.exit(2) must not.
        return letter

    return call


def read_result(result: object) -> tuple[object, str]:
    """Of what `verify` returned, the value whose truth is the verdict, and the message.

    Raises for a result that is true only because it is no verdict at all.
    """
    if isinstance(result, BaseException):
        raise result
    if isinstance(result, CoroutineType | GeneratorType | FunctionType | BuiltinFunctionType | MethodType):
        raise TypeError(f"The result is a {type(result).__name__}, which has not run, and not a verdict.")
    # A list may be a parsed document, so it has to look just like a pair.
    if isinstance(result, list) and len(result) == 2 and list(map(type, result)) == [bool, str]:
        result = tuple(result)
    if not (isinstance(result, tuple) and result):
        return result, ""
    verdict, *rest = result
    # By name, since NumPy has a Boolean type of its own.
    is_boolean = [type(each).__name__ in ("bool", "bool_") for each in result]
    if not is_boolean[0] and (any(is_boolean) or list(map(type, result)) == [str, str]):
        raise TypeError('The result is a tuple that does not start with its verdict, as (False, "why") does.')
    return verdict, " ".join(str(each) for each in rest if each is not None)


def standard_names(folders: list[str]) -> set[str]:
    """The standard modules whose names are taken by something in these folders."""
    names = {name.partition(".")[0] for folder in folders for name in os.listdir(folder)}  # noqa: PTH208
    return names & sys.stdlib_module_names


def import_program(file: str) -> tuple[object, ModuleType | None]:
    """Also gives the standard `inspect`, if the program's files could get in the way of importing it."""
    import importlib.util

    # pathlib is avoided here, because importing it would slow every start.
    path = os.path.abspath(file)  # noqa: PTH100
    own = [path.rpartition("/")[0], path.removesuffix(f"/{file}"), os.environ.get("PYTHONPATH")]
    folders = [folder for folder in dict.fromkeys(own) if folder]
    inspect = None
    if standard_names(folders):
        inspect = __import__("inspect")
        # So that the program gets its own ast.py, say. A package's modules go by the package's name.
        taken = standard_names([each for each in folders if not os.path.exists(f"{each}/__init__.py")])  # noqa: PTH110
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in taken and module.__spec__ and module.__spec__.has_location:
                del sys.modules[name]
    sys.path[:0] = folders
    if not file.lower().endswith(".py"):
        __import__(file)
        return sys.modules[file], inspect
    # multiprocessing's workers import a function's module by name, so it gets its own name if that finds it.
    name = path.rpartition("/")[2][:-3]
    found = name.isidentifier() and name not in sys.modules and importlib.util.find_spec(name)
    spec = importlib.util.spec_from_file_location(
        name if found and found.origin == path else "verifier", path
    )
    assert spec
    assert spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module, inspect


def adapt(verify: Any, name: str, inspect: Any) -> Callable[[str, Request], object]:
    """`verify` as a function of the path and the case, whether or not it wants the case."""
    # Most are plain functions, which need no `inspect`.
    if isinstance(verify, FunctionType) and not (verify.__dict__ or verify.__defaults__):
        code = verify.__code__
        if code.co_argcount in (1, 2) and not (code.co_kwonlyargcount or code.co_flags & _NOT_PLAIN):
            return verify if code.co_argcount == 2 else lambda path, case: verify(path)

    inspect = inspect or __import__("inspect")
    if not callable(verify):
        sys.exit(f"It defines no function called {name}, and it would do nothing as a script.")
    if any(
        test(verify)
        for test in (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    ):
        sys.exit(f"{name} must return its answer, so it cannot be async or use yield.")
    # A decorator that hides the signature behind *args still holds the function that it wraps.
    inner = verify
    for _ in range(10):
        if not (inspect.isfunction(inner) and inner.__code__.co_flags & inspect.CO_VARARGS):
            break
        held = [v for v in inspect.getclosurevars(inner).nonlocals.values() if inspect.isfunction(v)]
        if len(held) != 1:
            break
        inner = held[0]
    try:
        signature = inspect.signature(inner)
    except ValueError:
        return lambda path, case: verify(path)

    def takes(*args: object, **keywords: object) -> bool:
        try:
            signature.bind(*args, **keywords)
        except TypeError:
            return False
        return True

    if list(signature.parameters)[1:2] == ["case"] and takes("path", {}):
        return lambda path, case: verify(path, case)
    if "case" in signature.parameters and takes("path", case={}):
        return lambda path, case: verify(path, case=case)
    # A second parameter with a default and another name, such as `strict=False`, is not for the case.
    if takes("path") and all(p.kind is not p.VAR_POSITIONAL for p in signature.parameters.values()):
        return lambda path, case: verify(path)
    if takes("path", {}):
        return lambda path, case: verify(path, case)
    sys.exit(f"{name}{signature} must take (path) or (path, case).")


if __name__ == "__main__":
    main()
