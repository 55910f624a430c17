import re
import subprocess


def skill(machine):
    return machine.claude / "skills/archive/SKILL.md"


def test_the_skill_names_a_command_that_needs_no_path_and_grants_nothing(machine):
    live = machine.session("the retry queue decision", project=machine.home)
    machine.run("sync")
    text = skill(machine).read_text()
    (line,) = re.findall(r"(?m)^ +((?:'.*'|\S+) search --project .*)", text)
    done = subprocess.run(
        line, shell=True, env=machine.env | {"PATH": "/nowhere"}, cwd=machine.home, capture_output=True
    )
    assert live.id[:8] in done.stdout.decode()
    assert "allowed-tools" not in text and "permissions" not in (machine.claude / "settings.json").read_text()
    machine.run("uninstall")
    assert not (machine.claude / "skills").exists()


def test_the_setting_removes_it_and_a_foreign_skill_is_left_alone(machine):
    machine.configure("skill = false")
    machine.run("install")
    assert not skill(machine).exists()
    machine.configure("")
    skill(machine).parent.mkdir(parents=True)
    skill(machine).write_text("mine")
    machine.run("install"), machine.run("uninstall")
    assert skill(machine).read_text() == "mine"


def test_claude_gets_one_line_for_a_locked_key_and_no_command_is_started(machine):
    machine.session()
    machine.run("sync")
    machine.configure(f'identity_command = "touch started; cat {machine.config}/identity.txt"')
    refused = machine.run("search", "hello", status=1, env={"CLAUDECODE": "1"})
    assert "locked" in refused.err and refused.err.count("\n") == 1 and not (machine.home / "started").exists()
    assert "hello" in machine.run("search", "hello").out
