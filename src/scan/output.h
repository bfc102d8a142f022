#pragma once

#include <iosfwd>
#include <string>

#include "scan/scan.h"

namespace magnet::scan {

// For people: the `top` groups, and a summary.
void print_text(std::ostream& out, const Result& result, size_t top);
void print_json(std::ostream& out, const Result& result);
// BigCloneEval's eight fields.
void print_csv(std::ostream& out, const Result& result);
void print_sarif(std::ostream& out, const Result& result);

// Pieces that the forms for people share.
std::string shown_path(const Result& result, const SourceFile& file);
std::string describe_name(const Piece& piece);
std::string describe_place(const Result& result, const Piece& piece);
std::string describe_group(const CloneGroup& group);
std::string describe_notice(const Result& result, const Notice& notice);
std::string describe_left_out(const LeftOut& left_out);
std::string summarize_scan(const Result& result);

}  // namespace magnet::scan
