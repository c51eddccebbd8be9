"""Whole Gram matrices of graphs, series and fingerprints, beside GraKeL, tslearn and NumPy."""

from __future__ import annotations

import numpy as np

from harness import Setup, print_table

JOBS = (
    ("NCI1", "tudataset", "weisfeiler_lehman()", "GraKeL"),
    ("MUTAG", "tudataset", "weisfeiler_lehman()", "GraKeL"),
    ("MUTAG", "tudataset", "wl_assignment()", "GraKeL"),
    ("MUTAG", "tudataset", "shortest_path()", "GraKeL"),
    ("trace.tsv", "ucr", "global_alignment(sigma=10)", "tslearn"),
    ("lipophilicity.fps", "fps", "tanimoto()", "NumPy"),
)


def compare(setup: Setup) -> None:
    program = [setup.build / "bin/bench_structured", setup.threads]
    rows = []
    for name, form, kernel, peer_name in (job for job in JOBS if setup.wants(job[0])):
        path = next(setup.data.glob(f"{name}*"))
        ours = setup.finish([*program, form, path, kernel])
        peer = setup.finish(setup.peer_command("structured_peer.py", kernel.split("(")[0], path))
        setup.expect(
            np.allclose(ours["values"], peer["values"], rtol=1e-6, atol=0),
            f"{name}, {kernel}: {ours['values']} against {peer['values']}",
        )
        times = [f"{own:.3g}" for own in (ours["seconds"], ours["first"])]
        against = [peer_name, f"{peer['seconds']:.3g}", f"{peer['seconds'] / ours['first']:.1f}"]
        rows.append([f"`{name}`", f"`{kernel}`", *times, *against])
    header = ["Set", "Kernel", "Mercer, seconds", "Its first run", "Peer", "Seconds", "Ratio"]
    print_table("Gram matrices of structured samples", header, rows)

    rows = []
    for kernel in ("weisfeiler_lehman()", "shortest_path()"):
        command = setup.peer_command("adjacency.py", kernel)
        both = setup.finish(command, PYTHONPATH=str(setup.build / "python"))
        setup.expect(both["agrees"], f"{kernel} on adjacency matrices differs from GraKeL's")
        times = [f"{both[side]:.3g}" for side in ("seconds", "peer")]
        rows.append([f"`{kernel}`", *times, f"{both['peer'] / both['seconds']:.1f}"])
    header = ["Kernel", "Mercer, seconds", "GraKeL", "Ratio"]
    print_table("1,500 adjacency matrices in Python", header, rows)

    growth = setup.finish([*program, "growth"])
    rows = [
        [
            f"`{kernel}`",
            *(f"{own:.3g}" for own in growth[kernel]),
            f"{growth[kernel][1] / growth[kernel][0]:.1f}",
        ]
        for kernel in ("weisfeiler_lehman", "shortest_path")
    ]
    print_table("Seconds to map graphs", ["Kernel", "4,000 graphs", "40,000", "Growth"], rows)
