#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace repjudge {

// Makes text safe between tags and inside quoted attributes, in HTML and in SVG.
std::string escape_html(std::string_view text);

// Markup that was built from escaped text.
struct Drawing {
  std::string svg;
};

// A figure in large type.
struct Tile {
  std::string name, value, detail;
};

// One self-contained HTML page, with no script and nothing to fetch. Strings are shown as text, in light or dark.
class Page {
 public:
  explicit Page(std::string_view title);

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  // In small type.
  void note(std::string_view text);
  void tiles(const std::vector<Tile>& tiles);
  // The first row is the header.
  void table(const std::vector<std::vector<std::string>>& rows);
  // Side by side, as far as the window allows.
  void figures(const std::vector<Drawing>& figures);
  // Markup that was built from escaped text.
  void markup(std::string_view html) { body_ += html; }

  std::string html() const;

 private:
  std::string title_, body_;
};

}  // namespace repjudge
