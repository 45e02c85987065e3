#ifndef TALLY_RUNTIME_INSERTONLYLIST_H
#define TALLY_RUNTIME_INSERTONLYLIST_H

#include <atomic>
#include <memory>
#include <utility>

namespace tally {

/// A set that threads search and add to without a lock. Its values never move.
template <typename T>
class InsertOnlyList {
public:
  InsertOnlyList() = default;
  InsertOnlyList(const InsertOnlyList &) = delete;
  ~InsertOnlyList() {
    for (Node *node = head.load(); node;)
      delete std::exchange(node, node->next);
  }

  template <typename Predicate>
  T *find(Predicate matches) const {
    return findFrom(head.load(), matches);
  }

  /// The value that matches, or else one from `make`. Threads that race may
  /// each make one, but all get the same.
  template <typename Predicate, typename Make>
  T &findOrAdd(Predicate matches, Make make) {
    Node *first = head.load();
    if (T *found = findFrom(first, matches))
      return *found;
    return add(first, matches, make);
  }

private:
  struct Node {
    T value;
    Node *next;
  };

  template <typename Predicate, typename Make>
  [[gnu::noinline, gnu::cold]] T &add(Node *first, Predicate matches,
                                      Make make) {
    std::unique_ptr<Node> node(new Node{make(), first});
    while (!head.compare_exchange_strong(node->next, node.get()))
      if (T *found = findFrom(node->next, matches))
        return *found;
    return node.release()->value;
  }

  template <typename Predicate>
  static T *findFrom(Node *node, Predicate &matches) {
    for (; node; node = node->next)
      if (matches(std::as_const(node->value)))
        return &node->value;
    return nullptr;
  }

  std::atomic<Node *> head = nullptr;
};

} // namespace tally

#endif // TALLY_RUNTIME_INSERTONLYLIST_H
