#pragma once

#include <string_view>

namespace magnet::report {

// It ends within its style, to which the page adds the rules of its filters.
inline constexpr std::string_view kScanPageHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --faint: #8884; --wash: #8881; --quiet: #777; }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 96rem; margin: 1rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.4rem; margin: 0; }
h2 { font-size: 1.05rem; margin: 1.4rem 0 .3rem; border-bottom: 1px solid var(--faint); }
p { margin: .4rem 0; }
label, summary { cursor: pointer; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
.overview { display: flex; flex-wrap: wrap; align-items: start; gap: .8rem 2.5rem; margin-top: .8rem; }
.overview caption { text-align: left; font-weight: bold; }
.overview th, .overview td { padding: .1rem .5rem; text-align: left; border-bottom: 1px solid var(--faint); }
.overview .count { text-align: right; white-space: nowrap; }
.overview th:first-child { font-weight: normal; }
#types label, #kinds label { white-space: nowrap; }
#kinds label { margin-right: .8rem; }
meter { width: 4rem; }
.type { padding: 0 .35rem; border-radius: .25rem; background: #0072b230; font-weight: bold; }
.quiet { color: var(--quiet); }
.group { display: none; counter-increment: shown; }
#shown { margin: 1.5rem 0; color: var(--quiet); }
#shown::before { content: counter(shown); }
.members { margin: 0; padding-left: 2.5rem; }
.members > li { margin: .15rem 0; }
summary { list-style: none; }
summary::after { content: " \25b8"; }
details[open] > summary::after { content: " \25be"; }
.diff { width: 100%; table-layout: fixed; margin: .3rem 0 .6rem; font: 12px/1.4 ui-monospace, monospace; background: var(--wash); }
.diff col.n { width: 4em; }
.diff thead th { padding: .15rem .5rem; text-align: left; font-family: system-ui, sans-serif; background: var(--wash); }
.diff tbody th { padding-right: .7em; text-align: right; vertical-align: top; font-weight: normal; color: var(--quiet); user-select: none; }
.diff td { white-space: pre-wrap; tab-size: 4; vertical-align: top; }
.diff .none { background: var(--wash); }
.diff .cut { text-align: center; color: var(--quiet); background: var(--wash); }
mark { color: inherit; background: #e69f0060; border-radius: 2px; }
)";

}  // namespace magnet::report
