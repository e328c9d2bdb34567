// Prints all that a program can reach of the client in a folder, a line for each fact.
import { createRequire } from "node:module";
import { join, resolve } from "node:path";

const folder = resolve(process.argv[2]);
const require = createRequire(join(folder, "package.json"));
const ts = require("typescript");
const { options, fileNames } = ts.parseJsonConfigFileContent(require("./tsconfig.json"), ts.sys, folder);
const program = ts.createProgram(fileNames, options);
const checker = program.getTypeChecker();

const exported = Object.entries(require("./package.json").exports).flatMap(([entry, built]) => {
  const file = program.getSourceFile(join(folder, built.replace("dist", "src").replace(/js$/, "ts")));
  return checker.getExportsOfModule(checker.getSymbolAtLocation(file)).map((symbol) => ({
    at: `${entry} ${symbol.name}`,
    symbol: symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol,
  }));
});

const lines = new Set();
const isOurs = (symbol) => !symbol?.declarations?.some((d) => d.getSourceFile().fileName.includes("/node_modules/"));

// An exported type is spelled out once, and goes by its name elsewhere.
function walk(at, type, within = []) {
  const name = [type.aliasSymbol, type.symbol].find((symbol) => exported.some((e) => e.symbol === symbol));
  const into = (place, inner) => walk(place, inner, [...within, type]);
  if (within.length > 0 && name) {
    lines.add(`${at} is ${name.name}`);
  } else if (within.includes(type)) {
    lines.add(at);
  } else if (type.isUnion()) {
    for (const member of type.types) into(at, member);
  } else if (!(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection))) {
    lines.add(`${at} is ${checker.typeToString(type)}`);
  } else if (!isOurs(type.symbol) && type.symbol.name !== "__type") {
    lines.add(`${at} is ${type.symbol.name}`);
    for (const [i, argument] of (type.typeArguments ?? []).entries()) into(`${at}<${i}>`, argument);
  } else {
    lines.add(at);
    members(at, type, into);
  }
}

function members(at, type, into) {
  for (const property of type.getProperties()) {
    const inherited = property.parent && !isOurs(property.parent);
    if (!inherited && !property.name.startsWith("#") && property.name !== "prototype") {
      into(
        `${at}.${property.name}${property.flags & ts.SymbolFlags.Optional ? "?" : ""}`,
        checker.getTypeOfSymbol(property),
      );
    }
  }
  for (const index of checker.getIndexInfosOfType(type)) into(`${at}.*`, index.type);
  for (const signature of [...type.getCallSignatures(), ...type.getConstructSignatures()]) {
    lines.add(`${at} needs ${signature.minArgumentCount} arguments`);
    for (const [i, parameter] of signature.parameters.entries())
      into(`${at}(${i})`, checker.getTypeOfSymbol(parameter));
    into(`${at}()`, signature.getReturnType());
  }
}

for (const { at, symbol } of exported) {
  if (symbol.flags & ts.SymbolFlags.Type) walk(at, checker.getDeclaredTypeOfSymbol(symbol));
  if (symbol.flags & ts.SymbolFlags.Value) walk(`${at} value`, checker.getTypeOfSymbol(symbol));
}
console.log([...lines].join("\n"));
