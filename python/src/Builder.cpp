// KernelBuilder and Expr, as tally._trace drives them. Each call takes the line
// to blame.

#include "python/src/Bindings.h"
#include "tally/Kernel.h"
#include "tally/KernelBuilder.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <map>

namespace tally::python {
namespace {

using Line = std::pair<std::string_view, unsigned>;
using Number = std::variant<bool, int64_t, uint64_t, double>;
using Exprs = std::vector<Expr>;
using Operands = std::vector<ExprArg>;

Location at(Line line) { return {line.first, line.second}; }

Operands locate(const Exprs &exprs, Line line) {
  Operands operands;
  for (const Expr &expr : exprs)
    operands.emplace_back(expr, at(line));
  return operands;
}

Expr apply(KernelBuilder &, std::string_view name, const Exprs &exprs,
           Line line) {
  using X = const ExprArg &;
  static const std::map<std::string_view, Expr (*)(X)> unary = {
      {"-", operator- },
       {"~", operator~},
        {"!", operator!},
         {"abs", abs},
         {"sqrt", sqrt},
         {"rsqrt", rsqrt},
         {"exp", exp},
         {"log", log},
         {"tanh", tanh},
         {"floor", floor},
         {"ceil", ceil},
         {"trunc", trunc},
         {"round", roundEven},
         {"canonical_nan", canonicalNaN},
         {"isnan", isNaN},
         {"isinf", isInf},
         {"isfinite", isFinite},
         {"broadcast", broadcast}};
  static const std::map<std::string_view, Expr (*)(X, X)> binary = {
      {"+", operator+ },
       {"-", operator- },
        {"*", operator* },
         {"/", operator/ },
          {"%", operator% },
           {"<<", operator<< },
            {">>", operator>> },
             {"&", operator& },
              {"|", operator| },
               {"^", operator^ },
                {"==", operator== },
                 {"!=", operator!= },
                  {"<", operator<},
                   {"<=", operator<= },
                    {">", operator> },
                     {">=", operator>= },
                      {"minimum", minimum},
                      {"maximum", maximum},
                      {"copysign", copySign}};
  static const std::map<std::string_view, Expr (*)(X, X, X)> ternary = {
      {"fma", fma}, {"select", select}};

  Operands x = locate(exprs, line);
  if (x.size() == 1)
    return unary.at(name)(x[0]);
  if (x.size() == 2)
    return binary.at(name)(x[0], x[1]);
  return ternary.at(name)(x.at(0), x.at(1), x.at(2));
}

Expr summarize(KernelBuilder &, std::string_view name, const Expr &row,
               Line line) {
  static const std::map<std::string_view, Expr (*)(const Expr &, Location)>
      reductions = {{"sum", sum},       {"prod", prod},     {"min", min},
                    {"max", max},       {"any", any},       {"all", all},
                    {"argmin", argmin}, {"argmax", argmax}, {"mean", mean},
                    {"var", var},       {"norm", norm}};
  return reductions.at(name)(row, at(line));
}

Expr check(KernelBuilder &, std::string_view name, const Expr &row,
           const Expr &init, Line line) {
  static const std::map<std::string_view, decltype(&hasNaN)> checks = {
      {"has_nan", hasNaN},
      {"has_inf", hasInf},
      {"has_nan_or_inf", hasNaNOrInf}};
  return checks.at(name)(row, {init, at(line)}, at(line));
}

Expr locateElement(KernelBuilder &builder, std::string_view name, Line line) {
  static const std::map<std::string_view, decltype(&KernelBuilder::index)>
      counts = {{"length", &KernelBuilder::length},
                {"index", &KernelBuilder::index},
                {"member", &KernelBuilder::member},
                {"member_start", &KernelBuilder::memberStart}};
  return (builder.*counts.at(name))(at(line));
}

Exprs fieldsOf(const Tuple &tuple) { return {tuple.begin(), tuple.end()}; }

Exprs reduce(KernelBuilder &builder, Exprs rows, const Exprs &init,
             const nb::callable &combine, Line line) {
  try {
    return fieldsOf(builder.reduce(
        Tuple(std::move(rows)), locate(init, line),
        [&](const Tuple &a, const Tuple &b) {
          return Tuple(nb::cast<Exprs>(combine(fieldsOf(a), fieldsOf(b))));
        },
        at(line)));
  } catch (const Error &error) {
    // The combiner's own exception passes through, with its traceback.
    std::rethrow_if_nested(error);
    throw;
  }
}

template <Expr (Expr::*convert)(DType, Location) const>
Expr converted(const Expr &expr, DType to, Line line) {
  return (expr.*convert)(to, at(line));
}

template <Expr (KernelBuilder::*declare)(std::string_view, DType, Location)>
Expr declared(KernelBuilder &builder, std::string_view name, DType dtype,
              Line line) {
  return (builder.*declare)(name, dtype, at(line));
}

} // namespace

void bindBuilder(nb::module_ &module) {
  nb::class_<Expr>(module, "Node")
      .def_prop_ro("dtype", &Expr::dtype)
      .def_prop_ro("is_row", &Expr::isRow)
      .def("convert", converted<&Expr::as>)
      .def("convert_saturating", converted<&Expr::asSaturated>)
      .def("bitcast", converted<&Expr::bitcast>);

  using B = KernelBuilder;
  nb::class_<B>(module, "Builder")
      .def("__init__", [](B *builder, std::string_view name,
                          Line line) { new (builder) B(name, at(line)); })
      .def("row", declared<&B::row>)
      .def("scalar", declared<&B::scalar>)
      .def("indices", [](B &builder, std::string_view name,
                         Line line) { return builder.indices(name, at(line)); })
      .def("require_nonnegative",
           [](B &builder, const Expr &argument, Line line) {
             builder.requireNonNegative(argument, at(line));
           })
      .def("constant",
           [](B &builder, DType dtype, Number number, Line line) {
             Scalar scalar =
                 std::visit([](auto value) { return toScalar(value); }, number);
             return builder.constant(dtype, {scalar, at(line)});
           })
      .def("as_stored",
           [](B &builder, const Expr &value, const Expr &argument, Line line) {
             return builder.asStored({value, at(line)}, argument);
           })
      .def("locate", locateElement)
      .def("apply", apply)
      .def("summarize", summarize)
      .def("check", check)
      .def("reduce", reduce)
      .def("result", [](B &builder, std::string_view name, const Expr &value,
                        Line line) { builder.result(name, value, at(line)); })
      .def("result_in_place",
           [](B &builder, const Expr &argument, const Expr &value, Line line) {
             builder.resultInPlace(argument, {value, at(line)});
           })
      .def("finish",
           [](B &builder, Line line) { return builder.finish(at(line)); });
}

} // namespace tally::python
