#include "table/terminal_table.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <numeric>

#include "table/numbers.h"
#include "table/text.h"
#include "table/usual_names.h"

namespace repjudge {
namespace {

constexpr size_t sample_rows = 50;  // Widths are chosen on these; later rows are printed as they come.
constexpr size_t most_lines = 3;
constexpr int gap = 2, widest = 60, narrowest_text = 14, narrowest_title = 6;
constexpr int detail_rank = 8;  // Columns that every aspect has. Some aspects' without the others' would puzzle.

struct Glyph {
  std::string text;
  int width;
};
using Glyphs = std::vector<Glyph>;

// As much of `text` as could be shown, on one line. Nothing in it can move the cursor or reverse the line.
Glyphs glyphs_of(std::string_view text) {
  Glyphs glyphs;
  while (!text.empty() && glyphs.size() <= most_lines * widest) {
    utf8proc_int32_t point = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), text.size(), &point);
    const auto category = length > 0 ? utf8proc_category(point) : UTF8PROC_CATEGORY_CC;
    if (is_blank(text[0]) || category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP) {
      if (!glyphs.empty() && glyphs.back().text != " ") glyphs.push_back({" ", 1});
    } else if (category == UTF8PROC_CATEGORY_CC) {
      glyphs.push_back({"\uFFFD", 1});
    } else if (category != UTF8PROC_CATEGORY_CF) {
      glyphs.push_back({std::string(text.substr(0, length)), utf8proc_charwidth(point)});
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return glyphs;
}

int width_of(std::span<const Glyph> glyphs) {
  return std::accumulate(glyphs.begin(), glyphs.end(), 0,
                         [](int sum, const Glyph& glyph) { return sum + glyph.width; });
}

// Lines of exactly `width`. A title's long word is cut; a cell's goes on in the next line.
std::vector<std::string> wrap(std::span<const Glyph> rest, int width, bool to_the_right, bool is_title) {
  const auto is_space = [](const Glyph& glyph) { return glyph.text == " "; };
  std::vector<std::string> lines;
  while (!rest.empty() && lines.size() < most_lines) {
    size_t count = 0;
    for (int used = 0; count < rest.size() && (used += rest[count].width) <= width;) ++count;
    size_t next = count;
    bool cut = count < rest.size() && lines.size() + 1 == most_lines;
    if (count < rest.size() && !cut) {
      size_t space = count;
      while (space > 0 && !is_space(rest[space])) --space;
      if (space > (is_title ? 0 : count / 2)) {
        next = count = space;
      } else if (is_title) {
        cut = true;
        next = std::find_if(rest.begin(), rest.end(), is_space) - rest.begin();
      }
    }
    while (cut && count > 0 && width_of(rest.first(count)) >= width) --count;
    std::string line;
    for (const Glyph& glyph : rest.first(count)) line += glyph.text;
    if (cut) line += "…";
    line.insert(to_the_right ? 0 : line.size(), std::max(0, width - width_of(rest.first(count)) - cut), ' ');
    lines.push_back(line);
    rest = rest.subspan(next + (next < rest.size() && is_space(rest[next])));
  }
  return lines;
}

// Lower is kept longer when the columns do not fit.
int rank_of(const std::string& title, bool added) {
  const std::string key = name_key(title);
  const auto among = [&](const auto& names) { return std::find(names.begin(), names.end(), key) != names.end(); };
  if (key.ends_with("total_score") || key.ends_with("passed") || key.ends_with("winner")) return 0;
  if (among(usual_names::response) || among(usual_names::chat)) return 1;
  if (key.ends_with("error")) return 2;
  if (key.ends_with("score")) return 3;
  if (among(usual_names::question) || key.ends_with("flags")) return 4;
  if (among(usual_names::id) || key.ends_with("reason")) return 5;
  if (added && (key.ends_with("_grade") || key.ends_with("_p"))) return detail_rank;
  return added ? 7 : 6;
}

class TerminalTable : public TableWriter {
 public:
  TerminalTable(const Destination& destination, int width)
      : destination_(destination), layout_(destination, Reach::files), width_(width) {
    for (std::string title : layout_.titles()) {
      const int rank = rank_of(title, columns_.size() >= layout_.input_columns());
      std::replace(title.begin(), title.end(), '_', ' ');
      columns_.push_back({glyphs_of(title), rank});
    }
  }

  void write(const RowBatch& batch, size_t row, std::span<const Value> added) override {
    const auto& cells = layout_.cells(batch, row, added);
    auto& texts = waiting_.emplace_back();
    for (size_t at = 0; at < columns_.size(); ++at) {
      const Cell& cell = cells[at];
      const NumberFit fit = fit_of(cell.text);
      const bool rounded = fit == NumberFit::decimal && at >= layout_.input_columns();
      texts.push_back(glyphs_of(rounded             ? fmt::format("{:.2f}", *number_in(cell))
                                : cell.text == "[]" ? ""
                                                    : cell.text));
      if (started_) continue;
      columns_[at].content = std::max(columns_[at].content, std::min(widest, width_of(texts.back())));
      columns_[at].numeric &= texts.back().empty() || fit != NumberFit::none;
    }
    if (started_ || waiting_.size() == sample_rows) print_waiting();
  }

  void flush() override {
    // A few rows are too few to choose widths on, but better than a long silence.
    if (started_ || waiting_.size() >= 10) print_waiting();
  }

  std::vector<std::string> finish() override {
    print_waiting();
    auto remarks = destination_.input.origin().remarks;
    const auto hidden = std::count_if(columns_.begin(), columns_.end(), [](auto& c) { return c.content && !c.width; });
    if (hidden > 0)
      remarks.push_back(fmt::format("{} more {} not fit here. -o FILE writes them all.", hidden,
                                    hidden == 1 ? "column does" : "columns do"));
    return remarks;
  }

 private:
  struct Shown {
    Glyphs title;
    int rank;
    int content = 0, width = 0;
    bool numeric = true;
  };

  // Admits columns by rank at their narrowest, then shares out the room that is left.
  void choose_widths() {
    std::vector<Shown*> ranked;
    for (Shown& column : columns_) {
      // A failure may come after the rows that were sampled.
      if (column.content > 0 || (column.rank == 2 && waiting_.size() == sample_rows)) ranked.push_back(&column);
    }
    std::stable_sort(ranked.begin(), ranked.end(), [](auto* a, auto* b) { return a->rank < b->rank; });
    int room = width_ + gap;
    auto details_left = std::count_if(ranked.begin(), ranked.end(), [](auto* c) { return c->rank == detail_rank; });
    for (Shown* column : ranked) {
      if (column->rank == detail_rank && details_left-- * (narrowest_title + gap) > room) break;
      const int least = std::max({2, std::min(column->content, column->numeric ? widest : narrowest_text),
                                  std::min(width_of(column->title), narrowest_title)});
      if (least + gap > room && column != ranked[0]) continue;
      column->width = least;
      room -= least + gap;
    }
    for (bool grew = true; grew;) {
      grew = false;
      for (Shown* column : ranked) {
        const int wanted = std::max(column->content, std::min(width_of(column->title), narrowest_text));
        if (room <= 0 || column->width == 0 || column->width >= wanted) continue;
        ++column->width;
        --room;
        grew = true;
      }
    }
  }

  void print_row(const std::vector<Glyphs>& cells, bool is_title) {
    std::vector<std::string> lines(most_lines);
    size_t height = 1;
    for (size_t at = 0; at < columns_.size(); ++at) {
      const Shown& column = columns_[at];
      if (column.width == 0) continue;
      auto wrapped = wrap(cells[at], column.width, column.numeric, is_title);
      height = std::max(height, wrapped.size());
      wrapped.resize(most_lines, std::string(column.width, ' '));
      for (size_t line = 0; line < most_lines; ++line) lines[line].append(wrapped[line]).append(gap, ' ');
    }
    std::string text;
    for (size_t line = 0; line < height; ++line)
      text += lines[line].erase(lines[line].find_last_not_of(' ') + 1) + '\n';
    destination_.observer.print(text);
  }

  void print_waiting() {
    if (waiting_.empty()) return;
    if (!std::exchange(started_, true)) {
      choose_widths();
      std::vector<Glyphs> titles, rules;
      for (const Shown& column : columns_) {
        titles.push_back(column.title);
        rules.emplace_back(column.width, Glyph{"─", 1});
      }
      print_row(titles, true);
      print_row(rules, true);
    }
    for (const auto& row : waiting_) print_row(row, false);
    waiting_.clear();
  }

  Destination destination_;
  RowLayout layout_;
  int width_;
  std::vector<Shown> columns_;
  std::vector<std::vector<Glyphs>> waiting_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<TableWriter> write_terminal_table(const Destination& destination, int width) {
  return std::make_unique<TerminalTable>(destination, width);
}

}  // namespace repjudge
