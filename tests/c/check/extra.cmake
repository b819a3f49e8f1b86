target_compile_definitions(test_checked_ptx PRIVATE FORMS_PATH="${CMAKE_CURRENT_LIST_DIR}/forms.cu")
