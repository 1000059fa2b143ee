"""Prints what the laptop needs to know about a robot. It is piped to any Python 3, unprivileged."""

import importlib.util
import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path


def sudo() -> str:
    if os.geteuid() == 0:
        return "root"
    if not shutil.which("sudo"):
        return "absent"
    return "password" if subprocess.run(["sudo", "-n", "true"], capture_output=True).returncode else "free"


def deployed_name(plan: Path) -> "str | None":
    try:
        return str(json.loads(plan.read_bytes())["robot"])
    except (OSError, ValueError):
        return None


if __name__ == "__main__":
    current_plan, pairing = map(Path, sys.argv[1:])
    facts = {
        "machine": platform.machine(),
        "bits": 64 if sys.maxsize > 2**32 else 32,
        "python": sys.version_info[:3],
        "libc": platform.libc_ver(),
        "systemd": Path("/run/systemd/system").is_dir(),
        "free_mb": min(shutil.disk_usage(folder).free for folder in ("/opt", "/var/lib")) // 2**20,
        "sudo": sudo(),
        "apt": bool(shutil.which("apt-get")),
        "modules": [name for name in ("numpy", "picamera2") if importlib.util.find_spec(name)],
        "robot": deployed_name(current_plan),
        "paired": pairing.exists(),
    }
    print(json.dumps(facts))
