#include "runtime/split/LaunchRows.h"

#include <algorithm>
#include <cstring>

namespace tally::split {

void setOrigins(const CutShare &share, std::span<const LaunchRow> rows,
                std::vector<Operand> &arguments, Temporaries &temporaries) {
  std::vector<uint64_t> words(rows.size());
  for (size_t part = 0; part < Origin().size() && !rows.empty(); ++part) {
    std::ranges::transform(rows, words.begin(), [&](LaunchRow row) {
      return share.originOf(share.isList ? row.owner : 0, row.index)[part];
    });
    Operand &argument = arguments[share.signature().arguments.size() + part];
    if (std::ranges::count(words, words[0]) == std::ssize(words))
      argument = Scalar{DType::I64, words[0]};
    else
      argument = temporaries.upload(DType::I64, as_bytes(std::span(words)));
  }
}

RowScalars::RowScalars(const CutShare &share)
    : share(share), scalars(share.getScalars()) {
  Temporaries temporaries(share.stream);
  for (size_t i = 0; i < scalars.size(); ++i) {
    const auto *view = std::get_if<View>(&scalars[i]);
    if (!view || view->shape.empty())
      continue;
    Bytes values(countOf(view->shape) * bytesOf(view->dtype));
    share.stream.download(values.data(), temporaries.copyDense(*view).data,
                          values.size());
    perRow.emplace_back(i, std::move(values));
  }
}

std::vector<Operand> RowScalars::spreadOver(std::span<const LaunchRow> rows,
                                            Temporaries &temporaries) const {
  std::vector<Operand> arguments = scalars;
  for (const auto &[position, values] : perRow) {
    DType dtype = std::get<View>(scalars[position]).dtype;
    size_t bytes = bytesOf(dtype);
    Bytes spread(rows.size() * bytes);
    for (size_t i = 0; i < rows.size(); ++i)
      std::memcpy(&spread[i * bytes], &values[rows[i].owner * bytes], bytes);
    arguments[position] = temporaries.upload(dtype, spread);
  }
  setOrigins(share, rows, arguments, temporaries);
  return arguments;
}

} // namespace tally::split
