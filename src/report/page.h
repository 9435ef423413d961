#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace repjudge {

// Makes text safe between tags and inside quoted attributes, in HTML and in SVG.
std::string escape_html(std::string_view text);

// Markup that was built from escaped text.
struct Figure {
  std::string svg;
};

// One self-contained HTML page, with no script and nothing to fetch. Every string given to it is shown as text.
class Page {
 public:
  explicit Page(std::string_view title);

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  // The first row is the header.
  void table(const std::vector<std::vector<std::string>>& rows);
  // Side by side, as far as the window allows.
  void figures(const std::vector<Figure>& figures);

  std::string html() const;

 private:
  std::string title_, body_;
};

}  // namespace repjudge
