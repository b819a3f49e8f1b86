# Writes FILES, named relative to ROOT, into the C file OUTPUT as the hk_header table SYMBOL.
# Run with cmake -P.
set(texts "")
set(rows "")
set(count 0)
foreach(name IN LISTS FILES)
  file(READ "${ROOT}/${name}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND texts "static const unsigned char text_${count}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"${name}\", (const char *)text_${count}},\n")
  math(EXPR count "${count} + 1")
endforeach()
file(WRITE "${OUTPUT}"
  "#include \"base/embedded.h\"\n${texts}"
  "const hk_header ${SYMBOL}[] = {\n${rows}    {NULL, NULL}};\n"
  "const size_t ${SYMBOL}_count = ${count};\n")
