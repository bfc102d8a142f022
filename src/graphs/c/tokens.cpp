#include "graphs/c/tokens.h"

#include <algorithm>
#include <array>

namespace magnet::c {
namespace {

constexpr std::string_view kSplice = "\\\n";
constexpr size_t kMaxRawDelimiter = 16;
constexpr uint32_t kTabWidth = 8;

bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

bool is_word_byte(char byte) {
  return is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' ||
         byte == '$' || (byte & 0x80) != 0;
}

bool is_operator_byte(char byte) {
  return std::string_view("+-*/%<>=!&|^:.").find(byte) != std::string_view::npos;
}

// Cuts text into tokens. Marks are cut only as finely as the outline needs: `+=` is two, which
// the grammar gets side by side again.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  size_t at() const { return at_; }
  char peek(size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  // Up to a token, a line's end or the text's.
  void skip_blanks() {
    while (at_ < text_.size()) {
      if (peek() == ' ' || peek() == '\t' || peek() == '\f' || peek() == '\v') {
        ++at_;
      } else if (peek() == '\\' && peek(1) == '\n') {
        at_ += kSplice.size();
      } else if (peek() == '/' && peek(1) == '/') {
        while (at_ < text_.size() && (peek() != '\n' || text_[at_ - 1] == '\\')) ++at_;
      } else if (peek() == '/' && peek(1) == '*') {
        const size_t close = text_.find("*/", at_ + 2);
        if (close == std::string_view::npos) return;
        at_ = close + 2;
      } else {
        return;
      }
    }
  }

  Token::Kind skip_token() {
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      while (is_word_byte(peek()) || (peek() == '.' && peek(1) != '.') ||
             (peek() == '\'' && is_word_byte(peek(1)))) {
        ++at_;
      }
      return Token::Kind::literal;
    }
    const size_t start = at_;
    while (is_word_byte(peek())) ++at_;
    const Token word{.text = text_.substr(start, at_ - start)};
    if (peek() == '"' && word.is("R", "LR", "uR", "UR", "u8R") && skip_raw_string()) {
      return Token::Kind::literal;
    }
    if ((peek() == '"' || peek() == '\'') && word.is("", "L", "u", "U", "u8")) {
      skip_quoted();
      return Token::Kind::literal;
    }
    if (at_ > start) return Token::Kind::word;
    skip_mark();
    return Token::Kind::mark;
  }

  // Returns the end of the directive's last token.
  size_t skip_directive() {
    size_t end = ++at_;
    for (skip_blanks(); at_ < text_.size() && peek() != '\n'; skip_blanks()) {
      skip_token();
      end = at_;
    }
    return end;
  }

 private:
  // A lone quote, as in the prose under `#if 0`, takes its own line and no more.
  void skip_quoted() {
    const char quote = text_[at_++];
    while (at_ < text_.size() && peek() != quote && peek() != '\n') at_ += peek() == '\\' ? 2 : 1;
    at_ = std::min(at_ + (peek() == quote ? 1 : 0), text_.size());
  }

  bool skip_raw_string() {
    const std::string_view start = text_.substr(at_ + 1, kMaxRawDelimiter + 1);
    const size_t length = start.find('(');
    if (length == std::string_view::npos) return false;
    const std::string close = ')' + std::string(start.substr(0, length)) + '"';
    const size_t found = text_.find(close, at_ + length + 2);
    at_ = found == std::string_view::npos ? text_.size() : found + close.size();
    return true;
  }

  void skip_mark() {
    static constexpr std::array<std::string_view, 12> kLongMarks = {
        "...", "<<<", "<=>", "::", "->", "<<", "<=", ">=", "==", "!=", "&&", "||"};
    const std::string_view rest = text_.substr(at_);
    size_t length = rest.starts_with("/*") ? rest.size() : 1;  // a comment that never ends
    if (is_operator_byte(peek(1))) {
      const auto found =
          std::ranges::find_if(kLongMarks, [&](auto mark) { return rest.starts_with(mark); });
      if (found != kLongMarks.end()) length = found->size();
    }
    at_ += length;
  }

  std::string_view text_;
  size_t at_ = 0;
};

bool lacks_closing_quote(std::string_view literal) {
  if (is_digit(literal[0]) || literal[0] == '.') return false;
  const size_t quote = literal.find_first_of("\"'");
  return quote + 1 == literal.size() || literal.back() != literal[quote];
}

uint32_t indent_of(std::string_view line) {
  uint32_t indent = 0;
  for (const char byte : line.substr(0, line.find_first_not_of(" \t"))) {
    indent += byte == '\t' ? kTabWidth - indent % kTabWidth : 1;
  }
  return indent;
}

}  // namespace

const Token Tokens::kNothing;

void Tokens::hide(size_t begin, size_t end) {
  for (size_t at = begin; at < end; ++at) edit(at).hidden = true;
}

void Tokens::collapse(size_t begin, size_t end, const char* shown) {
  if (begin >= end) return;
  hide(begin + 1, end);
  Token& first = edit(begin);
  first.end = std::max(first.end, edit(end - 1).end);
  first.hidden = false;
  first.instead = shown;
}

void join_spliced_tokens(std::string& text) {
  for (size_t at = 0; (at = text.find('\\', at)) != std::string::npos;) {
    // Compilers overlook blanks between the backslash and the line's end.
    const size_t line_end = text.find_first_not_of(" \t", at + 1);
    if (line_end == std::string::npos) return;
    if (text[line_end] != '\n') {
      at = line_end;
      continue;
    }
    const char last = at > 0 ? text[at - 1] : ' ';
    const auto continues = [&](char byte) {
      return is_word_byte(last) ? is_word_byte(byte)
                                : is_operator_byte(last) && is_operator_byte(byte);
    };
    size_t splices = 1, read = line_end + 1;
    for (; read < text.size(); ++read) {
      if (text.compare(read, kSplice.size(), kSplice) == 0) {
        ++splices;
        ++read;
      } else if (continues(text[read])) {
        text[at++] = text[read];
      } else {
        break;
      }
    }
    while (at < read - splices * kSplice.size()) text[at++] = ' ';
    for (; at < read; at += kSplice.size()) text.replace(at, kSplice.size(), kSplice);
  }
}

Tokens lex(std::string_view text, const std::vector<uint32_t>& line_starts) {
  Tokens tokens;
  Scanner scanner(text);
  uint32_t line = 0, indent = 0;
  bool starts_line = true;
  for (scanner.skip_blanks(); scanner.at() < text.size(); scanner.skip_blanks()) {
    const size_t begin = scanner.at();
    if (scanner.peek() == '\n') {
      scanner.skip_token();
      starts_line = true;
      continue;
    }
    while (line < line_starts.size() && line_starts[line] <= begin) ++line;
    if (starts_line) indent = indent_of(text.substr(line_starts[line - 1]));
    Token token{.line = line, .indent = indent, .starts_line = starts_line};
    token.begin = begin;
    if (starts_line && scanner.peek() == '#') {
      token.kind = Token::Kind::directive;
      token.end = scanner.skip_directive();
    } else {
      token.kind = scanner.skip_token();
      token.end = scanner.at();
    }
    token.text = text.substr(begin, token.end - begin);
    if (token.kind == Token::Kind::literal && lacks_closing_quote(token.text)) {
      token.instead = "@";  // an error that, unlike an open quote, takes nothing with it
    }
    tokens.push_back(token);
    starts_line = false;
  }
  return tokens;
}

Tokens lex_directive(const Token& directive) {
  Tokens tokens;
  Scanner scanner(directive.text);
  scanner.skip_token();
  for (scanner.skip_blanks(); scanner.at() < directive.text.size(); scanner.skip_blanks()) {
    const size_t begin = scanner.at();
    Token token{.line = directive.line, .kind = scanner.skip_token()};
    token.text = directive.text.substr(begin, scanner.at() - begin);
    token.begin = directive.begin + begin;
    token.end = directive.begin + scanner.at();
    tokens.push_back(token);
  }
  return tokens;
}

}  // namespace magnet::c
