"""Outside programs that tests run."""

import shutil
import subprocess

import pytest


def need(program):
    return shutil.which(program) or pytest.skip(f"needs the program {program}")


def run(program, *arguments, **options):
    done = subprocess.run([need(program), *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def self_signed(folder, name):
    """A certificate for loopback, with its key beside it."""
    run(
        *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
        *("-nodes", "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"),
        *("-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem"),
    )
    return folder / f"{name}.pem"
