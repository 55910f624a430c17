import click
from click.shell_completion import get_completion_class

from archive.cli import cli, options


@click.command(
    epilog=options.epilog(
        "completion bash >> ~/.bashrc",
        "completion zsh >> ~/.zshrc",
        "completion fish > ~/.config/fish/completions/archive.fish",
    )
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Print a script that completes commands, options and session ids when you press Tab."""
    completion = get_completion_class(shell)
    assert completion
    print(completion(cli, {}, "archive", "_ARCHIVE_COMPLETE").source())
