#include <absl/strings/escaping.h>

#include <format>

#include "base/json.h"
#include "base/utf8.h"
#include "ocrmem/json.h"

namespace ocrmem {
namespace {

void put_text(Json& object, const std::string& text) {
  object["text"] = text;
  if (!is_utf8(text)) object["text_base64"] = absl::Base64Escape(text);
}

// The float's own shortest digits, not those of its exact value.
Json shortest(float value) { return Json::parse(std::format("{}", value)); }

Json json_of(const Hit& hit) {
  Json object = {{"step", hit.step},   {"episode", hit.episode},
                 {"role", hit.role},   {"time", hit.time ? Json(format_time(*hit.time)) : Json()},
                 {"begin", hit.begin}, {"end", hit.end}};
  put_text(object, hit.text);
  object.update({{"score", shortest(hit.score)},
                 {"locator_score", shortest(hit.locator_score)},
                 {"page", hit.page},
                 {"mark", hit.mark},
                 {"resolution", hit.resolution}});
  if (!hit.tool.empty()) object["tool"] = hit.tool;
  if (!hit.call.empty()) object["call"] = hit.call;
  if (!hit.record.empty()) object["record"] = hit.record;
  if (hit.is_error) object["is_error"] = true;
  if (!hit.images.empty()) object["images"] = hit.images;
  for (const Rect& rect : hit.rects)
    object["rects"].push_back({rect.x, rect.y, rect.width, rect.height});
  if (hit.copies > 1) object["copies"] = hit.copies;
  if (!hit.superseded_by.empty()) object["superseded_by"] = hit.superseded_by;
  if (!hit.outcome.empty()) object["outcome"] = hit.outcome;
  if (hit.from_other_episode) object["from_other_episode"] = true;
  return object;
}

template <typename Result>
Json json_of_block(const Result& result) {
  Json object;
  put_text(object, result.text);
  object.update({{"tokens", result.tokens}, {"hits", Json::array()}, {"omitted", Json::array()}});
  for (const Hit& hit : result.hits) object["hits"].push_back(json_of(hit));
  for (const Hit& hit : result.omitted) {
    object["omitted"].push_back({{"step", hit.step},
                                 {"episode", hit.episode},
                                 {"begin", hit.begin},
                                 {"end", hit.end},
                                 {"score", shortest(hit.score)}});
  }
  return object;
}

}  // namespace

std::string to_json(const Recall& recall) {
  Json object = json_of_block(recall);
  object.update({{"confidence", shortest(recall.confidence)},
                 {"locator", recall.locator},
                 {"pages_read", recall.pages_read},
                 {"visual_tokens", recall.visual_tokens}});
  if (!recall.has_probabilities) object["has_probabilities"] = false;
  if (!recall.damaged.empty()) object["damaged"] = recall.damaged;
  return dump_json(object);
}

std::string to_json(const Selection& selection) { return dump_json(json_of_block(selection)); }

}  // namespace ocrmem
