"""The installed release, which a result that is kept for later depends on."""

from importlib import metadata


def release() -> str:
    try:
        return metadata.version("kingdra_tf")
    except metadata.PackageNotFoundError:  # Run from a checkout that was never installed.
        return "unknown"
