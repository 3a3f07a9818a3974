"""What programs rely on outside the schema: commands, flags, settings, error codes and MCP tools."""

from typer.main import get_command

from memory.common.errors import EverwasError
from server.cli import build_cli
from server.mcp.catalog import TOOLS
from server.settings import sections, variable


def surface():
    commands = get_command(build_cli()).commands
    return sorted(
        {
            *(
                f"everwas {name} {flag}"
                for name, command in commands.items()
                for parameter in command.params
                for flag in (*parameter.opts, *parameter.secondary_opts)
                if flag.startswith("-")
            ),
            *(f"everwas {name}" for name in commands),
            *(variable(field.name) for _, declared in sections() for field, _ in declared),
            *(f"mcp {tool.name} takes {name}" for tool in TOOLS.values() for name in tool.arguments.model_fields),
            *(f"mcp {tool.name} gives {name}" for tool in TOOLS.values() for name in tool.result.model_fields),
            *(error.CODE for error in EverwasError.__subclasses__()),
        }
    )
