# The build step of hotkiln_embed_sources, run with cmake -P. Writes FILES, named relative to ROOT,
# into SOURCE, and their declarations into HEADER.

# Every byte becomes a character constant, so no name or text can be taken for code.
function(as_characters hex variable)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${hex}")
  set(${variable} "{${characters}0}" PARENT_SCOPE)
endfunction()

set(declarations "")
set(definitions "")
set(rows "")
set(count 0)
foreach(file IN LISTS FILES)
  string(MAKE_C_IDENTIFIER "${NAME}_${file}" identifier)
  string(HEX "${file}" name)
  as_characters("${name}" name)
  file(READ "${ROOT}/${file}" text HEX)
  as_characters("${text}" text)
  if(text MATCHES "x00")
    message(FATAL_ERROR "${file} has a NUL byte, so it cannot be a string: save it as UTF-8")
  endif()
  string(APPEND declarations "extern const char ${identifier}[];\n")
  string(APPEND definitions "static const char name_${count}[] = ${name};\n"
                            "const char ${identifier}[] = ${text};\n")
  string(APPEND rows "    {name_${count}, ${identifier}},\n")
  math(EXPR count "${count} + 1")
endforeach()

file(WRITE "${HEADER}"
  "/* Made by hotkiln_embed_sources. */\n#pragma once\n#include <hotkiln/program.h>\n"
  "#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
  "#pragma GCC visibility push(hidden)\n${declarations}"
  "extern const hk_header ${NAME}[];\nextern const size_t ${NAME}_count;\n"
  "#pragma GCC visibility pop\n#ifdef __cplusplus\n}\n#endif\n")
file(WRITE "${SOURCE}"
  "#include \"${NAME}.h\"\n${definitions}"
  "const hk_header ${NAME}[] = {\n${rows}    {NULL, NULL}};\n"
  "const size_t ${NAME}_count = ${count};\n")
