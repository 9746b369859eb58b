def test_generated_requests_get_the_answers_that_the_description_promises(fuzzing):
    process, report = fuzzing
    assert process.wait(300) == 0 and "Tested: 12" in report.read_text(), report.read_text()
