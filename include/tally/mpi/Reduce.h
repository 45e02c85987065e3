// Calls whose rows are spread over the ranks of a communicator. Include
// tally/Mpi.h.

#ifndef TALLY_MPI_REDUCE_H
#define TALLY_MPI_REDUCE_H

#include "tally/Partial.h"
#include "tally/Results.h"
#include "tally/mpi/Gather.h"

#include <algorithm>

namespace tally {
namespace mpi {

/// Where a rank's elements lie: as for CutCall, which gives one process's bits,
/// or as for ShardedCall.
using Placement = std::variant<Cut, std::vector<Cut>, Shard>;

} // namespace mpi

namespace detail::mpi {

inline void addToList(std::string &list, DType dtype) {
  list.append(list.empty() ? "" : ", ").append(nameOf(dtype));
}

/// A CutCall or a ShardedCall, with its states as bytes on the host.
class Rounds {
public:
  Rounds(const Kernel &kernel, Stream &stream, Call call,
         const tally::mpi::Placement &placement)
      : stream(stream) {
    if (const auto *shard = std::get_if<Shard>(&placement))
      sharded.emplace(kernel, stream, std::move(call), *shard);
    else if (const auto *cuts = std::get_if<std::vector<Cut>>(&placement))
      cut.emplace(kernel, stream, std::move(call), *cuts);
    else
      cut.emplace(kernel, stream, std::move(call),
                  std::vector{std::get<Cut>(placement)});
  }

  SplitCall &call() { return cut ? static_cast<SplitCall &>(*cut) : *sharded; }

  /// What must be the same on all ranks, for their collectives to match.
  std::string describe(const Signature &signature) {
    std::string types;
    for (const Parameter &argument : signature.arguments)
      addToList(types, argument.dtype);
    unsigned rounds = call().roundsLeft();
    return signature.name + "(" + types + ") on " + (cut ? "cuts" : "shards") +
           " in " + std::to_string(rounds) +
           (rounds == 1 ? " round" : " rounds");
  }

  Bytes reduce() {
    if (cut)
      return cut->reduce();
    Bytes record(sharded->recordBytes());
    Buffer memory = stream.device().allocate(record.size());
    sharded->reduce(memory.get());
    stream.download(record.data(), memory.get(), record.size());
    return record;
  }

  void advance(const std::vector<Bytes> &states) {
    if (cut)
      return cut->advance(states);
    Bytes records;
    for (const Bytes &record : states) {
      if (record.size() != sharded->recordBytes())
        throw Error("the ranks' states differ in size, so their kernels or "
                    "their numbers of rows differ");
      records.insert(records.end(), record.begin(), record.end());
    }
    Buffer memory = stream.device().allocate(records.size());
    stream.upload(memory.get(), records.data(), records.size());
    sharded->advance(memory.get(), states.size());
    stream.synchronize(); // Before the records are freed.
  }

private:
  Stream &stream;
  std::optional<CutCall> cut;
  std::optional<ShardedCall> sharded;
};

/// All that can fail on one rank alone runs within a gather, so that every rank
/// returns or every rank throws.
template <typename MakeCall, typename Finish>
void run(MPI_Comm comm, const tally::mpi::Placement &placement,
         const Kernel &kernel, Stream &stream, MakeCall makeCall,
         Finish finish) {
  Ranks ranks(comm);
  std::optional<Rounds> rounds;
  std::vector<Bytes> calls = ranks.gather([&] {
    rounds.emplace(kernel, stream, makeCall(), placement);
    return toBytes(rounds->describe(kernel.signature()));
  });
  for (size_t rank = 1; rank < calls.size(); ++rank)
    if (calls[rank] != calls[0])
      throw Error("rank 0 runs " + toText(calls[0]) + ", but rank " +
                  std::to_string(rank) + " runs " + toText(calls[rank]));

  std::vector<Bytes> states;
  for (unsigned left = rounds->call().roundsLeft() + 1; left != 0; --left)
    states = ranks.gather([&] {
      if (!states.empty())
        rounds->advance(states);
      if (left > 1)
        return rounds->reduce();
      finish(rounds->call());
      return Bytes();
    });
}

/// The call, if its results without a place are scalars of the types in
/// `wanted`. Left to `finish`, a mistake would show after other ranks wrote.
inline Call checkPlaces(const Signature &signature, Call call,
                        std::span<const Scalar> wanted) {
  std::string given, asked;
  for (size_t i = 0; i < call.results.size(); ++i) {
    const auto *place = std::get_if<View>(&call.results[i]);
    if (!place || place->data || std::ranges::count(place->shape, 0u) != 0)
      continue;
    const Parameter &result = signature.results[i];
    if (wanted.empty() || result.isTensor)
      throw Error(signature.name + ": result '" + result.name +
                  "' needs a place; give it one with out()");
    addToList(given, place->dtype);
  }
  for (const Scalar &value : wanted)
    addToList(asked, value.dtype);
  if (given != asked)
    throw Error(signature.name + ": (" + asked +
                ") is asked for, but the results without a place are (" +
                given + ")");
  return call;
}

} // namespace detail::mpi

// Each of these is a collective: all ranks of `comm` call it, and either all
// return or all throw the same Error.

namespace mpi {

/// For lists whose members each lie end to end in the order of the ranks, of
/// which this one holds `counts[i]` elements of member i.
inline std::vector<Cut> cutByRank(MPI_Comm comm,
                                  std::span<const uint64_t> counts) {
  using namespace detail::mpi;
  Ranks ranks(comm);
  std::vector<Bytes> all = ranks.gather([&] { return toBytes(counts); });
  auto members = [&](size_t rank) {
    return std::to_string(all[rank].size() / sizeof(uint64_t));
  };
  for (size_t rank = 1; rank < all.size(); ++rank)
    if (all[rank].size() != all[0].size())
      throw Error("rank 0 lists " + members(0) + " members, but rank " +
                  std::to_string(rank) + " lists " + members(rank) +
                  "; give a count of 0 for a member that a rank lacks");

  std::vector<Cut> cuts(counts.size());
  for (size_t rank = 0; rank < all.size(); ++rank)
    for (size_t i = 0; i < cuts.size(); ++i) {
      uint64_t count = 0;
      std::memcpy(&count, &all[rank][i * sizeof(count)], sizeof(count));
      cuts[i].first += rank < ranks.mine() ? count : 0;
      cuts[i].length += count;
    }
  return cuts;
}

/// The same for a row, of which this rank holds `count` elements.
inline Cut cutByRank(MPI_Comm comm, uint64_t count) {
  return cutByRank(comm, std::span(&count, 1))[0];
}

/// For a rank that holds `count` elements of each row, in a list of `members`.
inline Shard shardByRank(MPI_Comm comm, uint64_t count, uint64_t members = 0) {
  std::vector<Cut> cuts = cutByRank(comm, std::array{count, members});
  return {cuts[0].first, cuts[0].length, cuts[1].first};
}

/// As `kernel(stream, values...)` on the whole rows, with this rank's share of
/// each tensor. Every result needs a place.
template <typename... Values>
void launch(MPI_Comm comm, const Placement &placement, const Kernel &kernel,
            Stream &stream, Values &&...values) {
  detail::mpi::run(
      comm, placement, kernel, stream,
      [&] {
        return detail::mpi::checkPlaces(
            kernel.signature(),
            kernel.makeCall(std::forward<Values>(values)...), {});
      },
      [&](SplitCall &call) {
        call.finish();
        stream.synchronize();
      });
}

/// The same, and returns the scalar results that have no place. T is a number
/// or a plain struct of numbers, of exactly those results' types.
template <typename T, typename... Values>
T fetch(MPI_Comm comm, const Placement &placement, const Kernel &kernel,
        Stream &stream, Values &&...values) {
  return detail::readAs<T>([&](std::span<Scalar> results) {
    detail::mpi::run(
        comm, placement, kernel, stream,
        [&] {
          return detail::mpi::checkPlaces(
              kernel.signature(),
              kernel.makeCall(std::forward<Values>(values)...), results);
        },
        [&](SplitCall &call) {
          std::ranges::copy(call.fetch(), results.begin());
        });
  });
}

} // namespace mpi
} // namespace tally

#endif // TALLY_MPI_REDUCE_H
