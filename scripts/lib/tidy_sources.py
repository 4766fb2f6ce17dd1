"""Copies a compilation database with one command for each written source, and prints those sources, largest first."""

import json
import sys
from pathlib import Path


def main(database: Path, copy: Path) -> None:
    build = database.resolve().parent
    commands = {Path(entry["file"]): entry for entry in json.loads(database.read_text())}
    # A unity file is generated, but it is all that the database has of the sources that it includes.
    written = {
        source: entry
        for source, entry in commands.items()
        if source.parent.name == "Unity" or build not in source.resolve().parents
    }
    copy.write_text(json.dumps(list(written.values())))
    for source in sorted(written, key=lambda path: -path.stat().st_size):
        print(source)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
