"""`make benchmark`, or some of it: `make benchmark ONLY="kernel tsne"`."""

import sys
from importlib import import_module

ALL = ("kernel", "kmeans", "tsne", "job", "choosing", "reruns", "identity", "orders", "database")

if __name__ == "__main__":
    for name in sys.argv[1:] or ALL:
        if name not in ALL:
            sys.exit(f"There is no benchmark {name}. Choose from: {', '.join(ALL)}.")
        module = import_module(f"benchmarks.{name}")
        print(f"\n== {name}: {module.__doc__.splitlines()[0]}", flush=True)
        module.main()
