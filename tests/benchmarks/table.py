"""How every benchmark times its work and prints its rows."""

import time


def best_seconds(work, repeats=5, clock=time.process_time):
    """The least time of a few runs, after one that warms caches and compiles."""
    work()
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def row(stage, unit, ours, peer_name=None, peer=None):
    """One row of a Markdown table: a rate, beside a peer's where there is one."""
    against = f"{peer_name} {peer:,.0f} | {ours / peer:,.2f}x" if peer else " | "
    print(f"| {stage} | {unit} | {ours:,.0f} | {against} |", flush=True)
