from .reach import unreached


def reached(workload, *files):
    log = "".join(f"hotkiln: found {file} in the disk cache\n" for file in files)
    return set(unreached([])) - set(unreached([(workload, log)]))


def test_a_namesake_counts_for_its_own_folder_only():
    assert reached("logistic_fused", "weigh.cu", "scan.cu") == {
        "ml/logistic/weigh.cu",
        "ops/reduce/scan.cu",
    }


def test_a_copy_is_not_taken_for_a_sort():
    assert reached("sweep_generated", "sweep.cu") == {"sweep/sweep.cu"}
    assert not reached("sort_rows", "sweep.cu")
    assert "ops/sort/sweep.cu" in reached("sort_rows", "sweep.cu", "count_digits.cu")
