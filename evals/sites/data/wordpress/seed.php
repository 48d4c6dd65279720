<?php
[, $admin, $editor, $password] = $argv;
(new mysqli('localhost', 'root', '', socket: getenv('HOME') . '/db.sock'))->query('create database wordpress');
define('WP_INSTALLING', true);
define('WP_DEFAULT_THEME', 'twentytwentyone');
require 'site/wp-load.php';
require 'site/wp-admin/includes/upgrade.php';
wp_install('Allotment Notes', $admin, "$admin@allotment.test", false, '', $password);
wp_insert_user(['user_login' => $editor, 'user_pass' => $password, 'user_email' => "$editor@allotment.test", 'role' => 'editor']);

$crops = ['Vegetables' => ['beans', 'leeks', 'kale', 'squash'], 'Fruit' => ['plums', 'pears', 'currants', 'figs'], 'Herbs' => ['mint', 'sage', 'dill', 'thyme']];
$day = 0;
foreach ($crops as $category => $names) {
    foreach ($names as $crop) {
        $date = sprintf('2025-03-%02d 09:00:00', ++$day);
        $post = wp_insert_post([
            'post_title' => "Growing $crop", 'post_content' => "<p>Give $crop rich soil, and water in dry weeks.</p>",
            'post_status' => 'publish', 'post_date' => $date, 'post_author' => 1 + $day % 2,
            'post_category' => [wp_create_category($category)],
        ]);
        wp_set_post_tags($post, $day % 2 ? 'spring' : 'autumn');
        wp_insert_comment([
            'comment_post_ID' => $post, 'comment_content' => "How much sun is best for $crop?", 'comment_date' => $date,
            'comment_author' => "Reader $day", 'comment_author_email' => "reader$day@allotment.test", 'comment_approved' => $day % 2,
        ]);
    }
}
foreach (['About', 'Open days', 'Plot rules'] as $title) {
    wp_insert_post(['post_type' => 'page', 'post_title' => $title, 'post_content' => '<p>Ask at the shed.</p>', 'post_status' => 'publish', 'post_author' => 1]);
}
wp_insert_post(['post_title' => 'Winter jobs', 'post_content' => '<p>Mend the fence.</p>', 'post_author' => 1]);
wp_trash_post(wp_insert_post(['post_title' => 'Seed swap', 'post_content' => '<p>Called off.</p>', 'post_author' => 1]));
