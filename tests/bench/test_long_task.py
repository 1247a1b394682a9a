"""The long task is made of LUMI's own files, so moving one of them can break it."""

import long_task


def test_each_bug_still_fits_its_file_and_fails_the_tests(tmp_path):
    long_task.prepare(tmp_path)
    logs = {log.stem: log.read_text() for log in (tmp_path / "logs").glob("*.log")}
    assert "PASSED" in logs.pop("passing")
    assert len(logs) == 3
    assert all("Error" in log for log in logs.values())
