"""Turns results into text and JSON."""

from dataclasses import asdict
from typing import Any

from throughput.machine import Machine
from throughput.options import Options
from throughput.results import Figure, Result, Section
from throughput.tables import table

NOT_ASKED = "--forms leaves it out"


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
    if machine.library_rates:
        rates = [f"{name} {rate / 1e9:,.0f}" for name, rate in machine.library_rates.items()]
        measured = f"GFLOP/s on one core: {', '.join(rates)}"
        lines.append(f"The peer's fp32 uses {machine.peer_library} ({measured})")
    lines.append(compiler_note(machine))
    return "\n".join(lines)


def compiler_note(machine: Machine) -> str:
    if machine.compiler_target:
        return f"torch.compile writes code for {machine.compiler_target}"
    reason = f"it cannot run here: {machine.compiler_fault}"
    return f"torch.compile: not measured, as {reason if machine.compiler_fault else NOT_ASKED}"


def matrix_share(result: Result, machine: Machine) -> float | None:
    """Of the rate in the result's precision, on the cores that it had."""
    if result.flops is None:
        return None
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
        "Round": str(result.round) if result.round > 1 else "",
    }


def speed_cells(result: Result, machine: Machine) -> dict[str, str]:
    waiting, share, unit = (
        result.data_wait_share,
        matrix_share(result, machine),
        result.unit.title(),
    )
    return label_cells(result) | {
        unit: f"{'*' if result.partial else ''}{result.count:,}",
        "Seconds": f"{result.seconds:.2f}",
        f"{unit}/s": f"{result.rate:,.2f}",
        "GFLOP/s": f"{result.flops / result.seconds / 1e9:,.1f}" if result.flops else "",
        "Of matrix rate": f"{share:.1%}" if share else "",
        "Compiling, s": f"{result.compile_seconds:.1f}" if result.compile_seconds else "",
        "RSS MiB": mebibytes(result.host_bytes),
        "GPU MiB": mebibytes(result.device_bytes),
        "Data wait": "" if waiting is None else f"{waiting:.2%}",
    }


def figure_cells(figure: Figure, machine: Machine) -> dict[str, str]:
    value = "not measured" if figure.value is None else f"{figure.value:.4f}"
    return {"Figure": figure.name, "From": figure.detail, "On": machine.name, "Value": value}


def as_text(section: Section, machine: Machine) -> str:
    results = section.results
    has_peer = any(result.contender != "magnet" for result in results)
    steps = [
        label_cells(result) | {part: f"{share:.1%}" for part, share in result.step_shares.items()}
        for result in results
        if result.step_shares
    ]
    parts = [
        f"\n## {section.title}, on {machine.name}",
        "The race among the peer's variants:" if section.race else "",
        table([speed_cells(result, machine) for result in section.race], labels=3),
        "The whole work:" if section.race else "",
        table([speed_cells(result, machine) for result in results], labels=3),
        "* Timed on only some of the pairs." if any(r.partial for r in results) else "",
        table(steps, labels=3),
        table([figure_cells(figure, machine) for figure in section.figures], labels=3),
        compiler_note(machine) if machine.compiler_fault and has_peer else "",
    ]
    return "\n\n".join(part for part in parts if part)


def result_json(result: Result, machine: Machine) -> dict[str, Any]:
    fields = asdict(result)
    unit, count = fields.pop("unit"), fields.pop("count")
    return fields | {
        unit: count,
        f"{unit}_per_second": result.rate,
        "matrix_share": matrix_share(result, machine),
        "processor": machine.name,
    }


def as_json(section: Section, machine: Machine) -> dict[str, Any]:
    return {
        "title": section.title,
        "processor": machine.name,
        "race": [result_json(result, machine) for result in section.race],
        "results": [result_json(result, machine) for result in section.results],
        "figures": {figure.name: figure.value for figure in section.figures},
    }
