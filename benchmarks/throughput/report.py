"""Turns results into text and JSON."""

from dataclasses import asdict
from typing import Any

from throughput.machine import Machine
from throughput.options import Options
from throughput.results import Figure, Result, Section
from throughput.tables import table


def heading(options: Options, machine: Machine) -> str:
    cores = f", {machine.cores} core(s)" if machine.cores else ""
    config = " ".join([options.config.name, *options.settings])
    lines = [f"{config} on {options.data}; {machine.name}{cores}; PyTorch {machine.torch}"]
    lines += [
        f"Matrix rate in {precision}: {rate / 1e9:,.0f} GFLOP/s "
        f"({machine.fastest_product[precision]})"
        for precision, rate in machine.matrix_rate.items()
    ]
    if options.lacks_bf16:
        lines.append("bf16 and autocast: not measured, as this hardware has no bf16")
    return "\n".join(lines)


def matrix_share(result: Result, machine: Machine) -> float:
    """Of the rate in the result's precision, on the cores that it had."""
    layout = result.layout
    used = layout.processes * layout.threads / machine.cores if machine.cores else 1
    return result.flops / result.seconds / (used * machine.matrix_rate[result.precision])


def mebibytes(count: int | None) -> str:
    return "" if count is None else f"{count / 2**20:,.0f}"


def label_cells(result: Result) -> dict[str, str]:
    return {
        "Contender": result.contender
        if result.contender == "magnet"
        else f"peer {result.contender}",
        "Precision": result.precision,
        "Ranks x threads": str(result.layout),
        "Batch": str(result.batch or ""),
    }


def speed_cells(result: Result, machine: Machine) -> dict[str, str]:
    waiting = result.data_wait_share
    return label_cells(result) | {
        "Pairs": f"{'*' if result.partial else ''}{result.pairs:,}",
        "Seconds": f"{result.seconds:.2f}",
        "Pairs/s": f"{result.pairs_per_second:,.2f}",
        "GFLOP/s": f"{result.flops / result.seconds / 1e9:,.1f}",
        "Of matrix rate": f"{matrix_share(result, machine):.1%}",
        "RSS MiB": mebibytes(result.host_bytes),
        "GPU MiB": mebibytes(result.device_bytes),
        "Data wait": "" if waiting is None else f"{waiting:.2%}",
    }


def figure_cells(figure: Figure) -> dict[str, str]:
    value = "not measured" if figure.value is None else f"{figure.value:.4f}"
    return {"Figure": figure.name, "From": figure.detail, "Value": value}


def as_text(section: Section, machine: Machine) -> str:
    results = section.results
    steps = [
        label_cells(result) | {part: f"{share:.1%}" for part, share in result.step_shares.items()}
        for result in results
        if result.step_shares
    ]
    parts = [
        f"\n## {section.title}",
        table([speed_cells(result, machine) for result in results], labels=3),
        "* Timed on only some of the pairs." if any(r.partial for r in results) else "",
        table(steps, labels=3),
        table([figure_cells(figure) for figure in section.figures], labels=2),
    ]
    return "\n\n".join(part for part in parts if part)


def as_json(section: Section, machine: Machine) -> dict[str, Any]:
    results = [
        asdict(result)
        | {
            "pairs_per_second": result.pairs_per_second,
            "matrix_share": matrix_share(result, machine),
        }
        for result in section.results
    ]
    figures = {figure.name: figure.value for figure in section.figures}
    return {"title": section.title, "results": results, "figures": figures}
