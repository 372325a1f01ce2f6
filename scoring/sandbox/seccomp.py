"""The system calls that a sandboxed program is denied."""

import errno
import tempfile
from functools import cache

from scoring.errors import ServerError

_DENIED = (
    *("socket", "ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd"),
    *("mount", "umount2", "pivot_root", "unshare", "setns"),
    *("bpf", "perf_event_open", "userfaultfd", "io_uring_setup", "keyctl", "add_key", "request_key"),
    # These hold memory that no limit would count, or that would outlast a case.
    *("memfd_create", "memfd_secret", "shmget", "msgget", "semget", "mq_open"),
)
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C


@cache
def compiled_filter() -> bytes:
    try:
        import pyseccomp
    except (ImportError, OSError, RuntimeError):
        raise ServerError("libseccomp is not installed") from None
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    deny = pyseccomp.ERRNO(errno.EPERM)
    for call in _DENIED:
        rules.add_rule(deny, call)
    for request in (_TIOCSTI, _TIOCLINUX):
        rules.add_rule(deny, "ioctl", pyseccomp.Arg(1, pyseccomp.MASKED_EQ, 0xFFFFFFFF, request))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
