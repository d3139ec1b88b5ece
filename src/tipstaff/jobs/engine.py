"""Starts DBOS in this process: for one job that runs where it was started, or as one of many workers."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

from dbos import DBOS, DBOSClient, DBOSConfig, SetWorkflowID
from sqlalchemy.exc import SQLAlchemyError

from tipstaff.accounts.recovery import recover
from tipstaff.config.errors import StoreError
from tipstaff.config.home import make_private
from tipstaff.config.load import Config
from tipstaff.governor.services import open_services
from tipstaff.jobs import durable, workflows
from tipstaff.jobs.site import Ask, Site

log = logging.getLogger("tipstaff")

WORKERS = "workers-1"
"""DBOS gives a workflow only to processes of its version. Change this when the order of steps changes."""
AWAY = (StoreError, SQLAlchemyError)
_APPLICATION = "tipstaff"
_WATCH_SECONDS = 0.25
_QUEUE_SECONDS = 0.25
_THREADS = 512
"""Each running agent and check waits on one."""


@asynccontextmanager
async def opened_site(config: Config, environ: Mapping[str, str], ask: Ask | None = None) -> AsyncIterator[Site]:
    """Steps that it stops never return, so the process must then leave by `os._exit`."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    async with open_services(config) as services:
        site = Site(services, environ, ask)
        durable.sites.append(site)
        watching = asyncio.create_task(_watch(site))
        try:
            await asyncio.to_thread(site.sweep)
            yield site
        finally:
            watching.cancel()
            await site.close()


def launch_for(site: Site, name: str) -> None:
    """With a job's id as both executor and version, DBOS recovers that job here and gives this process no other."""
    _launch(site.services.config, name, name, [])


def start(job: str) -> None:
    """Does nothing to a job that DBOS already has."""
    if DBOS.get_workflow_status(job) is None:
        with SetWorkflowID(job):
            DBOS.start_workflow(workflows.run_job, job)


def shut_down() -> None:
    """For a process that goes on to other things, once its jobs have ended."""
    DBOS.destroy(workflow_completion_timeout_sec=1)


def launch_worker(site: Site, slots: int) -> None:
    """A job mostly waits for its steps, so only steps take a slot."""
    _launch(site.services.config, site.owner, WORKERS, [workflows.JOBS_QUEUE, workflows.STEPS_QUEUE])
    for name, limit in ((workflows.JOBS_QUEUE, 4 * slots), (workflows.STEPS_QUEUE, slots)):
        DBOS.register_queue(
            name, worker_concurrency=limit, polling_interval_sec=_QUEUE_SECONDS, on_conflict="always_update"
        )


def adopt_orphans(site: Site) -> None:
    """The store knows which workers have died. DBOS puts their workflows back on its queues."""
    pending = DBOS.list_workflows(status="PENDING", app_version=WORKERS, load_input=False, load_output=False)
    owners = {each.executor_id for each in pending if each.executor_id}
    if dead := [owner for owner in owners if not site.store.database.is_alive(owner)]:
        recover(site.store)
        log.info("taking over from %s", ", ".join(dead))
        DBOS.recover_workflows(dead)
        site.sweep()


def hand_to_workers(config: Config, job: str) -> None:
    """Does nothing to a job that DBOS already has."""
    url = _database_url(config)
    logging.getLogger("dbos").setLevel(logging.ERROR)
    DBOS.migrate(url)
    client = DBOSClient(system_database_url=url, application_name=_APPLICATION)
    try:
        client.enqueue(
            {
                "workflow_name": workflows.JOB_WORKFLOW,
                "queue_name": workflows.JOBS_QUEUE,
                "workflow_id": job,
                "app_version": WORKERS,
            },
            job,
        )
    finally:
        client.destroy()


def forget(config: Config, job: str) -> None:
    client = DBOSClient(system_database_url=_database_url(config), application_name=_APPLICATION)
    try:
        client.delete_workflow(job, delete_children=True)
    finally:
        client.destroy()


def _launch(config: Config, executor: str, version: str, queues: list[str]) -> None:
    settings: DBOSConfig = {
        "name": _APPLICATION,
        "system_database_url": _database_url(config),
        "executor_id": executor,
        "application_version": version,
        "log_level": "ERROR",
    }
    try:
        DBOS(config=settings)
        DBOS.listen_queues(queues)
        DBOS.launch()
    except SQLAlchemyError as error:
        raise StoreError(f"the jobs' database cannot be opened: {error.__cause__ or error}") from error


def _database_url(config: Config) -> str:
    if url := config.settings.store:
        return f"postgresql://{url.partition('://')[2]}"
    return f"sqlite:///{make_private(config.home / 'jobs') / 'steps.db'}"


async def _watch(site: Site) -> None:
    while True:
        await asyncio.sleep(_WATCH_SECONDS)
        with suppress(StoreError):  # A store that is away admits nothing either.
            await asyncio.to_thread(site.stop_halted_steps)
