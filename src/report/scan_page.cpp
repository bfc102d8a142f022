#include "report/scan_page.h"

#include <fmt/ranges.h>

#include <ranges>
#include <set>

#include "data/sources/text.h"
#include "scan/excerpts.h"
#include "scan/output.h"

namespace magnet::report {
namespace {

constexpr size_t kLinksShown = 10;

// With its lines numbered, and marked where the other function has none like them.
Listing listing_beside(const scan::Result& result, const scan::Piece& own,
                       const scan::Piece& other) {
  scan::Excerpts excerpts(result);
  std::set<std::string_view> others;
  for (const std::string_view line : excerpts.lines_of(other)) others.insert(trim(line));
  Listing listing{describe_place(result, own), {}};
  uint32_t number = own.stretch.start;
  for (const std::string_view line : excerpts.lines_of(own)) {
    listing.text += fmt::format("{:>6}  {}\n", number++, line);
    listing.marked.push_back(!others.contains(trim(line)));
  }
  return listing;
}

void add_clone_group(Page& page, const scan::Result& result, const scan::CloneGroup& group) {
  page.add_heading(describe_group(group));
  for (const scan::ClonePair& link : group.links | std::views::take(kLinksShown)) {
    page.add_listings(
        fmt::format("{}, score {:.3f}: {} and {}", name_of(link.type), link.score,
                    describe_name(*link.a), describe_name(*link.b)),
        {listing_beside(result, *link.a, *link.b), listing_beside(result, *link.b, *link.a)},
        /*open=*/&link == group.links.data());
  }
  if (group.links.size() <= kLinksShown) return;
  Listing members;
  for (const scan::Piece* member : group.members) {
    members.text += describe_place(result, *member) + "\n";
  }
  page.add_listings(fmt::format("All {}", group.members.size()), {members},
                    /*open=*/false);
}

}  // namespace

Page scan_page(const scan::Result& result, size_t top) {
  Page page(result.trees.size() == 1
                ? "Clones in " + result.trees[0].string()
                : fmt::format("Clones between {} and {}", result.trees[0].string(),
                              result.trees[1].string()));
  page.add_paragraph(summarize_scan(result));
  for (const std::string& warning : result.warnings)
    page.add_paragraph("Warning: " + warning + ".");
  if (const auto& skipped = result.inventory.skipped; !skipped.empty()) {
    Listing notices;
    for (const scan::Notice& notice : skipped)
      notices.text += describe_notice(result, notice) + "\n";
    page.add_listings(fmt::format("{} passed over", skipped.size()), {notices}, /*open=*/false);
  }
  const std::vector<scan::CloneGroup>& groups = result.findings.groups;
  if (groups.size() > top) {
    page.add_paragraph(fmt::format("These are the first {} groups; --top shows more.", top));
  }
  for (const scan::CloneGroup& group : groups | std::views::take(top)) {
    add_clone_group(page, result, group);
  }
  return page;
}

}  // namespace magnet::report
