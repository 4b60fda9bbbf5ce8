"""Makes an installed prefix relocatable, by copying in the libraries that it needs but libtorch.

The copies get names of their own, so that a host program's older libstdc++, OpenSSL or SQLite is
never taken for one of them.
"""

import argparse
import json
import pathlib
import re
import shutil
import subprocess

TORCH = re.compile(r"lib(torch|c10)")


def output_of(*command: str | pathlib.Path) -> str:
    return subprocess.check_output(command, text=True)


def forget_environment(environment: pathlib.Path, file: pathlib.Path) -> None:
    """A library looks for its settings where it was installed. On a user's machine that folder is
    missing, or a stranger's, so ENVIRONMENT/etc/fonts becomes /etc/fonts. What came from the
    compiler's cache may name the environment of another checkout."""
    data = bytearray(file.read_bytes())
    name = re.escape(f"/{environment.name}".encode())
    another = re.compile(rb"[./][\w./-]*" + name + b"(?=/)")
    for found in list(re.finditer(name, data)):
        begin, end = data.rfind(0, 0, found.start()) + 1, data.find(0, found.start())
        data[begin:end] = another.sub(b"", data[begin:end].replace(bytes(environment), b"")).ljust(
            end - begin, b"\0"
        )
    file.write_bytes(data)


def copy_licences(environment: pathlib.Path, names: set[str], folder: pathlib.Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    paths = {f"lib/{name}" for name in names}
    lines = []
    for record in sorted(environment.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if paths.isdisjoint(package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']}: {package['license']}\n")
        texts = pathlib.Path(package["link"]["source"], "info/licenses")
        if texts.exists():
            shutil.copytree(texts, folder / package["name"], dirs_exist_ok=True)
    shutil.copytree(environment / "share/licenses/opencv4", folder / "opencv", dirs_exist_ok=True)
    lines.append("opencv, linked into libocrmem_images.so: Apache-2.0\n")
    (folder / "README").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=pathlib.Path, help="whose lib folder to copy from")
    parser.add_argument("prefix", type=pathlib.Path)
    parser.add_argument("--torch", help="where the backend looks for libtorch, from the lib folder")
    args = parser.parse_args()
    source, lib = args.environment / "lib", args.prefix / "lib"
    patchelf = args.environment / "bin/patchelf"
    [strip] = args.environment.glob("bin/*-conda-linux-gnu-strip")

    pending = [f for f in [*lib.glob("*.so*"), *args.prefix.glob("bin/*")] if not f.is_symlink()]
    copied = set()
    while pending:
        file = pending.pop()
        output_of(strip, "--strip-unneeded", file)
        forget_environment(args.environment, file)
        changes = ["--set-soname", file.name] if "-ocrmem.so" in file.name else []
        for needed in output_of(patchelf, "--print-needed", file).split():
            if not (source / needed).exists() or TORCH.match(needed):
                continue
            copy = lib / needed.replace(".so", "-ocrmem.so", 1)
            changes += ["--replace-needed", needed, copy.name]
            if needed not in copied:
                copied.add(needed)
                pending.append(pathlib.Path(shutil.copy(source / needed, copy)))
        if changes:
            output_of(patchelf, *changes, file)
        search = "$ORIGIN:$ORIGIN/../lib"
        if args.torch and "ocrmem_torch" in file.name:
            search += f":$ORIGIN/{args.torch}"
        output_of(patchelf, "--set-rpath", search, file)
    for config in lib.glob("cmake/ocrmem/ocrmem-config.cmake"):  # It has a runtime of its own now.
        config.write_text(config.read_text().splitlines()[0] + "\n")
    copy_licences(args.environment, copied, args.prefix / "share/ocrmem/licences")


if __name__ == "__main__":
    main()
