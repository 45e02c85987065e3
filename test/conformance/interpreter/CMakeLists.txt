tally_mlir_library(TallyInterpreter
  Arithmetic.cpp
  Interpreter.cpp
  Storage.cpp
  Tree.cpp
  LINK MLIRAsmParser MLIRParser TallyDialect)
