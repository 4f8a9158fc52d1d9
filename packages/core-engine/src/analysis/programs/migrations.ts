import type { HandlerTable } from './handler.ts'
import { branchOnOption, createCliHandler, emitDatabaseLoss, emitOpaque } from './subcommands.ts'

const createMigrationHandler = (subcommands: string, options = '') =>
  createCliHandler({ options, rules: { [subcommands]: emitDatabaseLoss } })

/** Database migration tools. Reset, drop and rollback subcommands are destructive; forward migrations are not. */
export const MIGRATION_HANDLERS: HandlerTable = {
  prisma: createCliHandler({
    options: 'schema=',
    rules: {
      'migrate reset': emitDatabaseLoss,
      'db push': branchOnOption('force-reset accept-data-loss', emitDatabaseLoss),
    },
  }),
  'drizzle-kit': createCliHandler({
    rules: { drop: emitDatabaseLoss, push: branchOnOption('force', emitDatabaseLoss) },
  }),
  'django-admin manage.py django': createMigrationHandler(
    'flush|reset_db|reset_schema|migrate \\w+ zero',
    'settings= database=',
  ),
  alembic: createCliHandler({
    options: 'c|config= n|name= x=',
    rules: { downgrade: branchOnOption('sql', emitOpaque, emitDatabaseLoss) },
  }),
  flask: createMigrationHandler('db downgrade', 'A|app='),
  artisan: createMigrationHandler('migrate:(?:fresh|refresh|reset|rollback)|db:wipe'),
  'console symfony doctrine': createMigrationHandler(
    '(?:console )?(?:doctrine|orm):(?:(?:database|schema|schema-tool):drop|fixtures:load)',
  ),
  'sequelize sequelize-cli': createMigrationHandler('db:drop|db:(?:migrate|seed):undo(?::all)?'),
  'typeorm mikro-orm typeorm-ts-node-commonjs typeorm-ts-node-esm': createMigrationHandler(
    'schema:(?:drop|fresh)|migration:(?:revert|down|fresh)',
    'd|dataSource=',
  ),
  knex: createMigrationHandler('migrate:(?:rollback|down)', 'env= knexfile='),
  flyway: createMigrationHandler('(?:\\S+ )?(?:clean|undo)', '[one-dash]'),
  liquibase: createMigrationHandler('drop-?[aA]ll|rollback(?!\\S*(?:sql|SQL))\\S*'),
  'migrate goose dbmate sql-migrate db-migrate node-pg-migrate sqitch': createMigrationHandler(
    '(?:\\S+ ){0,2}(?:drop|down|down-to|reset|redo|rollback|revert)',
    '[one-dash] path= database= source= dir= url= u=',
  ),
  'diesel sqlx sea-orm-cli': createMigrationHandler(
    '(?:database|db) (?:drop|reset)|migrat(?:ion|e) (?:revert|redo|down|fresh|refresh|reset)',
  ),
  wp: createMigrationHandler('db (?:drop|reset|clean)|site (?:empty|delete)|(?:post|user|comment) delete'),
  drush: createMigrationHandler('sql[-:]drop|site[-:]install|si'),
}
