#include "report/row_card.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/utf8.h"
#include "report/page.h"

namespace repjudge {
namespace {

constexpr size_t response_characters = 1500, other_characters = 400, most_stretches = 30;

std::string short_html(std::string_view text, size_t characters = other_characters) {
  return escape_html(shortened(text, characters - characters / 3, characters / 3));
}

std::string element(std::string_view tag, std::string_view classes, std::string_view html) {
  return fmt::format("<{0} class=\"{1}\">{2}</{0}>", tag, classes, html);
}

std::string section(std::string_view name, std::string_view html) {
  return fmt::format("<section><h3>{}</h3><div class=\"text\" dir=\"auto\">{}</div></section>", name, html);
}

// Each stretch is shortened by itself, so that evidence late in a long response still shows.
std::string response_html(std::string_view response, const std::vector<Highlight>& highlights) {
  std::vector<Stretch> stretches = stretches_of(response, highlights);
  if (stretches.size() > most_stretches) {
    stretches[most_stretches - 1] = {response.substr(stretches[most_stretches - 1].text.data() - response.data())};
    stretches.resize(most_stretches);
  }
  const bool fits = characters_in(response) <= response_characters;
  std::string html;
  for (const Stretch& stretch : stretches) {
    const std::string text = short_html(
        stretch.text, fits ? response_characters : std::max<size_t>(120, response_characters / stretches.size()));
    html += stretch.kind.empty() ? text
                                 : fmt::format(R"(<mark class="{}" title="{}">{}</mark>)", stretch.kind,
                                               short_html(stretch.label), text);
  }
  return html;
}

std::string total_badge(std::string_view who, const std::optional<Total>& total) {
  if (!total) return "";
  return element("span", total->passed ? "badge pass" : "badge fail",
                 fmt::format("{}: {}{}", who, std::isnan(total->score) ? "" : fmt::format("{:.2f}, ", total->score),
                             total->passed ? "pass" : "fail"));
}

std::string badges(const GradedRow& row, const Standard& standard) {
  std::string html = total_badge("Machine", row.machine_total) + total_badge("Person", row.human_total);
  if (standard.pairs) {
    html += element("span", "badge", "Machine: " + (row.machine.any() ? row.machine.winner : "no winner"));
    if (row.human.any()) html += element("span", "badge", "Person: " + row.human.winner);
  }
  for (size_t i = 0; i < std::min<size_t>(row.flags.size(), 8); ++i) {
    html += element("span", "badge flag", short_html(row.flags[i], 40));
  }
  return html;
}

std::string grades_html(const GradedRow& row, const Standard& standard) {
  if (standard.pairs) return row.reasons[0].empty() ? "" : section("The judge's reason", short_html(row.reasons[0]));
  const auto cell = [](const std::optional<double>& score) {
    return element("td", "number", score ? fmt::format("{:.3g}", *score) : "–");
  };
  const bool reasoned = std::ranges::any_of(row.reasons, [](const std::string& reason) { return !reason.empty(); });
  std::string html =
      fmt::format("<tr><th>Aspect</th><th>Machine</th>{}{}</tr>", row.human.any() ? "<th>Person</th>" : "",
                  reasoned ? "<th>The judge's reason</th>" : "");
  for (size_t i = 0; i < standard.aspects(); ++i) {
    html += fmt::format("<tr><td>{}</td>{}{}{}</tr>", escape_html(standard.rubric.aspects[i].name),
                        cell(row.machine.scores[i]), row.human.any() ? cell(row.human.scores[i]) : "",
                        reasoned ? element("td", "reason", short_html(row.reasons[i])) : "");
  }
  return standard.aspects() == 0 ? "" : element("table", "grades", html);
}

}  // namespace

std::string row_card(const GradedRow& row, const Standard& standard) {
  const Example& example = row.example;
  const std::string place =
      example.id.empty() ? row.location : fmt::format("{} · {}", shortened(example.id, 60), row.location);
  std::string texts = example.question.empty() ? "" : section("Question", short_html(example.question));
  if (example.reference) texts += section("Reference answer", short_html(*example.reference));
  const std::string response = response_html(example.response, row.highlights);
  if (example.rival) {
    texts +=
        element("div", "pair", section("A", response) + section("B", response_html(*example.rival, row.highlights)));
  } else if (!texts.empty() || !response.empty()) {
    texts += section("Response", response);
  }
  const std::string note = row.note.empty() ? "" : section("The person's note", short_html(row.note));
  return element("article", standard.pairs ? "card" : "card split",
                 fmt::format("<header>{}{}</header><div>{}</div><div>{}{}</div>", badges(row, standard),
                             element("span", "quiet", escape_html(place)), texts, grades_html(row, standard), note)) +
         "\n";
}

}  // namespace repjudge
